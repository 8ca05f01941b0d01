// Whether two strided views of one buffer have a byte in common.
#pragma once

#include <array>
#include <cstdint>

#include "problem/tensor.hpp"

namespace clconv::core {

/// The bytes that a view covers, counted from its first: every sum of 0 to `steps` times each `stride`.
struct Region {
  struct Run {
    int64_t stride = 0, steps = 0;

    bool operator==(const Run&) const = default;
  };
  std::array<Run, kDims + 1> runs{};  // the bytes of an element, then the axes

  /// The distance from its first byte to its last.
  int64_t reach() const;

  bool operator==(const Region&) const = default;
};

/// `b` starts `distance` bytes after `a`. Allocates nothing. Views that interleave too intricately to decide quickly
/// are said to overlap.
bool overlap(const Region& a, const Region& b, int64_t distance);

}  // namespace clconv::core
