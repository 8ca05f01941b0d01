#include "recipe/recipe.hpp"

#include <algorithm>
#include <utility>

#include "base/arithmetic.hpp"

namespace clconv::core {

double Recipe::modelled_seconds() const {
  double seconds = 0;
  for (const Launch& launch : launches) seconds += launch.estimate.value_or(Estimate{}).seconds;
  return seconds;
}

int64_t Recipe::reserve(int64_t bytes) {
  const int64_t offset = round_up(workspace_bytes, kWorkspaceAlignment);
  workspace_bytes = offset + bytes;
  return offset;
}

void Recipe::prepare_with_last_launch(int64_t bytes) {
  prepared_bytes = bytes;
  launches.back().prepares = true;
  launches.back().estimate.reset();  // it is no part of a call's time
  for (Argument& argument : launches.back().arguments) {
    const auto* buffer = std::get_if<BufferArgument>(&argument);
    if (buffer != nullptr && buffer->role != Role::w && buffer->role != Role::prepared_w) argument = AbsentBuffer{};
  }
}

size_t Recipe::add(Program program) {
  const auto index = static_cast<size_t>(std::find(programs.begin(), programs.end(), program) - programs.begin());
  if (index == programs.size()) programs.push_back(std::move(program));
  return index;
}

}  // namespace clconv::core
