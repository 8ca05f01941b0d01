#include "recipe/recipe.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "recipe/kernel_files.hpp"

namespace clconv::core {
namespace {

std::string text_of(const Fragment& fragment) {
  for (const KernelFile& file : kernel_files()) {
    if (file.path != fragment.path) continue;
    if (fragment.placeholder.empty()) return std::string(file.text);
    return replace_all(replace_all(file.text, fragment.placeholder, fragment.instance), uppercase(fragment.placeholder),
                       uppercase(fragment.instance));
  }
  fail(Status::internal_error, "the kernel file ", fragment.path, " is not embedded");
}

}  // namespace

std::string source_of(const Program& program) {
  std::string source;
  for (const Define& define : program.defines) source += concat("#define ", define.name, ' ', define.value, '\n');
  for (const Fragment& fragment : program.fragments) {
    source += concat("\n#line 1 \"", fragment.path, "\"\n", text_of(fragment));
  }
  return source;
}

int64_t Recipe::reserve(int64_t bytes) {
  const int64_t offset = round_up(workspace_bytes, kWorkspaceAlignment);
  workspace_bytes = offset + bytes;
  return offset;
}

size_t Recipe::add(const Program& program) {
  const auto index = static_cast<size_t>(std::find(programs.begin(), programs.end(), program) - programs.begin());
  if (index == programs.size()) programs.push_back(program);
  return index;
}

}  // namespace clconv::core
