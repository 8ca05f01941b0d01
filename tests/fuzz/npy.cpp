#include "cli/npy.hpp"

#include <sstream>

#include "fuzz.hpp"

namespace clconv::core {

void fuzz(std::string_view input) {
  std::istringstream stream{std::string(input)};
  cli::NpyArray array;
  if (!accepts([&] { array = cli::read_npy(stream); })) return;

  const std::vector<int64_t> strides = array.strides();
  require(strides.size() == array.shape.size());
  if (array.data.empty()) return;
  int64_t last = 0;
  for (size_t axis = 0; axis < strides.size(); ++axis) last += (array.shape[axis] - 1) * strides[axis];
  require(static_cast<size_t>(last + 1) * array.item_bytes == array.data.size());
  array.at(last);
}

}  // namespace clconv::core
