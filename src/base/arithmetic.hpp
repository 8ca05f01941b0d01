#pragma once

#include <algorithm>
#include <cstdint>

namespace clconv::core {

constexpr int64_t ceil_div(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }
constexpr int64_t round_up(int64_t value, int64_t multiple) { return ceil_div(value, multiple) * multiple; }

/// Rounds down for negative values too.
constexpr int64_t floor_div(int64_t value, int64_t divisor) { return value / divisor - (value % divisor < 0 ? 1 : 0); }

/// The smallest tile of at most `most` that covers `extent` in as few tiles as `most` would, a multiple of `multiple`.
constexpr int even_tile(int64_t extent, int64_t most, int64_t multiple = 1) {
  const int64_t tiles = ceil_div(extent, std::max(most / multiple * multiple, multiple));
  return static_cast<int>(round_up(ceil_div(extent, tiles), multiple));
}

/// For cost estimates, whose products would overflow an integer.
template <typename... Factors>
constexpr double product(Factors... factors) {
  return (static_cast<double>(factors) * ...);
}

template <typename Numerator, typename Denominator>
constexpr double ratio(Numerator numerator, Denominator denominator) {
  return static_cast<double>(numerator) / static_cast<double>(denominator);
}

}  // namespace clconv::core
