#include "select/typical_size.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "base/error.hpp"

namespace clconv::core {
namespace {

constexpr double kTypicalUnitElements = 2 * 128 * 128;  // two large tiles for each compute unit
constexpr double kTypicalPixels = 48 * 48;              // from which no tile is cut to the image

bool fills_device(const Conv& conv, const DeviceInfo& device) {
  return product(std::max(conv.x.elements(), conv.y.elements())) >= kTypicalUnitElements * device.compute_units;
}

/// The index in Problem::in of the shortest axis, unless the image is large enough. An axis of one element and one tap
/// only gives a layer a higher rank.
std::optional<size_t> axis_to_grow(const Conv& conv) {
  const auto length = [&](size_t index) {
    const Axis& axis = conv.axes.at(conv.axes.size() - conv.rank + index);
    return std::max(axis.in, axis.filter) == 1 ? 0 : std::max<int64_t>(std::min(axis.in, axis.out), 1);
  };
  std::optional<size_t> shortest;
  double pixels = 1;
  for (size_t index = 0; index < static_cast<size_t>(conv.rank); ++index) {
    if (length(index) == 0) continue;
    pixels *= product(length(index));
    if (!shortest || length(index) < length(*shortest)) shortest = index;
  }
  return pixels < kTypicalPixels ? shortest : std::nullopt;
}

/// Doubles one of the problem's sizes, unless the strides that it gives leave no room for that.
bool try_to_double(Problem& problem, int64_t& size) {
  const int64_t before = size;
  size = std::max<int64_t>(2 * size, 1);
  try {
    lower(problem);
    return true;
  } catch (const Error& error) {
    if (error.status() != Status::invalid_problem) throw;
    size = before;
    return false;
  }
}

}  // namespace

std::optional<Conv> typical_size_of(const Problem& problem, const DeviceInfo& device) {
  if (!problem.dynamic) return std::nullopt;
  constexpr int kMostDoublings = 32;  // a layer with no channels never fills anything
  Problem grown = problem;
  int doublings = 0;
  for (; doublings < kMostDoublings && !fills_device(lower(grown), device); ++doublings) {
    const std::optional<size_t> axis = axis_to_grow(lower(grown));
    if (!(axis && try_to_double(grown, grown.in[*axis])) && !try_to_double(grown, grown.n)) break;
  }
  return doublings > 0 ? std::optional(lower(grown)) : std::nullopt;
}

}  // namespace clconv::core
