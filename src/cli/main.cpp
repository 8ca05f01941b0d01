#include <iostream>
#include <string>
#include <vector>

#include "base/paths.hpp"
#include "cli/commands.hpp"

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace {

int run(const std::vector<std::string>& arguments) {
  constexpr int kStandardError = 2;
  clconv::cli::Console console(std::cout, std::cerr, isatty(kStandardError) != 0);
  return static_cast<int>(clconv::cli::run_tool(arguments, console));
}

}  // namespace

#ifdef _WIN32
// main() would get its arguments in the system's code page, and paths are UTF-8 here.
int wmain(int argc, wchar_t** argv) {
  std::vector<std::string> arguments;
  for (int index = 1; index < argc; ++index) arguments.push_back(clconv::core::utf8(argv[index]));
  return run(arguments);
}
#else
int main(int argc, char** argv) { return run({argv + 1, argv + argc}); }
#endif
