// Where a tensor's elements lie.
#pragma once

#include <array>
#include <cstdint>

#include "base/element.hpp"

namespace clconv::core {

/// A tensor always has five dimensions: N or K, C, depth, height and width. A lower rank leaves the first spatial
/// dimensions at size 1 and stride 0.
inline constexpr int kDims = 5;
inline constexpr int kOuter = 0, kChannel = 1, kDepth = 2, kHeight = 3, kWidth = 4;

/// Dimensions from the slowest to the fastest.
using DimOrder = std::array<int, kDims>;
inline constexpr DimOrder kChannelsFirst = {kOuter, kChannel, kDepth, kHeight, kWidth};
inline constexpr DimOrder kChannelsLast = {kOuter, kDepth, kHeight, kWidth, kChannel};

struct Dim {
  int64_t size = 1;
  int64_t stride = 0;  // in elements
  // Whether they change when the plan is resized, and so must reach a kernel as arguments.
  bool size_varies = false;
  bool stride_varies = false;
};

struct Tensor {
  Type type = Type::f32;
  std::array<Dim, kDims> dims;
  Role role = Role::x;      // the buffer that holds it
  int64_t byte_offset = 0;  // its place in the workspace, or that of a portion in its tensor
  int64_t align = 16;       // the bytes that its first element's address is a multiple of

  int64_t elements() const;

  /// The elements from its first to its last, gaps included; 0 if it has none.
  int64_t span() const;
  int64_t bytes() const { return span() * bytes_of(type); }

  /// Its dimensions by falling stride.
  DimOrder order() const;

  /// The same shape with no gaps. A dimension whose size is 1 for good gets stride 0.
  Tensor packed(const DimOrder& order) const;
};

}  // namespace clconv::core
