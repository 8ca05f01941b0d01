// The program that runs chains. It depends on the device and the types, and on no size.
#pragma once

#include <optional>

#include "algorithms/common/footprint.hpp"
#include "algorithms/common/instructions.hpp"
#include "problem/conv.hpp"

namespace clconv::core::chain {

inline constexpr int kStages = 4;
inline constexpr int kPart = 32;       // rows and columns of a wave's sums
inline constexpr int kStepBytes = 32;  // of terms, that a wave multiplies at once
inline constexpr int kWaveSize = 32;
inline constexpr int kItemVectors = 2;  // that a work-item copies of one operand for a stage, at most
inline constexpr int kTermsAtOnce = 9;  // in a direct tile

/// A chain's workspace begins with its counters. The partial sums of one call follow.
inline constexpr int kLineBytes = 128;
inline constexpr int kMostSplitTiles = 928;  // in one call
inline constexpr int64_t kCounterBytes = 3 * kLineBytes + 4 * kMostSplitTiles;

/// What calls must agree on to share a program.
struct Kind {
  Type operand = Type::f32, result = Type::f32;
  bool has_matrix_unit = false;

  bool operator==(const Kind&) const = default;
};

/// Refuses a device whose work-groups cannot wait for each other.
Kind kind_of(const Conv& conv, const DeviceInfo& device);

/// What a work-group has room for.
struct Room {
  int group_size = 0;
  int stage_bytes = 0;
  int most_terms = 0;  // copies of a row or a column in one tile
  int most_n = 0, most_pieces = 0, most_buffers = 0;

  int waves() const { return group_size / kWaveSize; }
  int sums_bytes() const { return (kStages - 1) * stage_bytes; }
};

Room room_on(const DeviceInfo& device);

/// How operands get to local memory.
AsyncCopy copy_of(const Kind& kind, const DeviceInfo& device);

struct Extent {
  int64_t pieces = 0, tiles = 0, buffers = 0;
  int64_t partial_bytes = 0;
  Activation last_activation = Activation::none;  // in the order of the enum
};

/// One launch, whose listed buffers are the table and then those of the calls.
Recipe recipe_of(const Kind& kind, const Extent& extent, const DeviceInfo& device);

}  // namespace clconv::core::chain
