#include "reference/sampling.hpp"

#include <algorithm>
#include <numeric>

#include "reference/pattern.hpp"

namespace clconv::core {
namespace {

int64_t corner(const Tensor& tensor, unsigned number) {
  int64_t position = 0;
  for (const Dim& dim : tensor.dims) {
    position = (position * dim.size) + ((number & 1U) != 0 ? 0 : dim.size - 1);
    number >>= 1U;
  }
  return position;
}

/// With `near_border`, each coordinate has an even chance of being one of the first or last two.
int64_t random_position(const Tensor& tensor, uint64_t bits, bool near_border) {
  int64_t position = 0;
  for (const Dim& dim : tensor.dims) {
    bits = random_bits(bits, 0);
    auto coordinate = static_cast<int64_t>(bits >> 2U) % dim.size;
    if (near_border && (bits & 1U) != 0)
      coordinate = (bits & 2U) != 0 ? coordinate % 2 : dim.size - 1 - (coordinate % 2);
    position = (position * dim.size) + coordinate;
  }
  return position;
}

}  // namespace

std::vector<int64_t> sample_positions(const Tensor& tensor, int64_t count, uint64_t seed) {
  std::vector<int64_t> positions(static_cast<size_t>(std::min(count, tensor.elements())));
  if (tensor.elements() <= count) {
    std::iota(positions.begin(), positions.end(), 0);
    return positions;
  }
  const size_t corners = std::min<size_t>(1U << unsigned{kDims}, (positions.size() + 3) / 4);
  for (size_t number = 0; number < positions.size(); ++number) {
    positions[number] = number < corners ? corner(tensor, static_cast<unsigned>(number))
                                         : random_position(tensor, random_bits(seed, number), number % 2 == 0);
  }
  std::ranges::sort(positions);
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
  return positions;
}

}  // namespace clconv::core
