#include "recipe/recipe.hpp"

#include <algorithm>
#include <utility>

#include "base/arithmetic.hpp"

namespace clconv::core {

int64_t Recipe::reserve(int64_t bytes) {
  const int64_t offset = round_up(workspace_bytes, kWorkspaceAlignment);
  workspace_bytes = offset + bytes;
  return offset;
}

size_t Recipe::add(Program program) {
  const auto index = static_cast<size_t>(std::find(programs.begin(), programs.end(), program) - programs.begin());
  if (index == programs.size()) programs.push_back(std::move(program));
  return index;
}

}  // namespace clconv::core
