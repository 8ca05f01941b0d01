#include <iostream>

#include "cli/commands.hpp"

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

int main(int argc, char** argv) {
  constexpr int kStandardError = 2;
  clconv::cli::Console console(std::cout, std::cerr, isatty(kStandardError) != 0);
  return static_cast<int>(clconv::cli::run_tool({argv + 1, argv + argc}, console));
}
