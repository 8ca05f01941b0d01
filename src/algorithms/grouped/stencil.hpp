// A convolution as a filter that slides over a source, group by group. Along each axis, a target position and a tap
// meet
//
//   source position = (target * step + tap * tap_step + origin) / divisor, if that leaves no remainder.
//
//                source  target  the pass computes
//   fwd          x       y       the target
//   bwd-data     dy      dx      the target; the taps are counted backwards, so that tap_step is positive
//   bwd-weights  x       dy      the filter
#pragma once

#include <array>
#include <vector>

#include "algorithms/common/algorithm.hpp"
#include "algorithms/common/cost_model.hpp"
#include "algorithms/common/split_sum.hpp"

namespace clconv::core {

struct StencilAxis {
  int64_t sources = 1, targets = 1, taps = 1;
  int64_t step = 1, tap_step = 1, origin = 0, divisor = 1;

  /// Targets this far apart use the same taps.
  int64_t period() const;

  /// From the first tap to the last, before the division.
  int64_t reach() const { return (taps - 1) * tap_step; }

  /// How far the source moves with `count` targets, a multiple of the period.
  int64_t advance(int64_t count) const { return count * step / divisor; }

  /// The source positions up to the last that `count` targets read, if they had `shift` for their origin.
  int64_t span(int64_t count, int64_t shift) const;

  /// The last multiple of `alignment` that is not beyond the first target's first source position.
  int64_t start(int64_t alignment = 1) const;

  /// What is left of the origin when source positions are counted from `start`.
  int64_t shift(int64_t start) const { return origin - start * divisor; }
};

struct Stencil {
  bool computes_filter = false;
  bool taps_are_reversed = false;
  bool dynamic = false;
  int64_t batch = 0, groups = 1;
  int64_t group_sources = 1, group_targets = 1;  // channels
  StencilAxis depth, height, width;
  Tensor source, target, residual;
  Tensor filter;  // target channel of the group, source channel of the group, taps
  int64_t filter_group_stride = 0;

  bool has_depth() const;
  int64_t taps() const { return depth.taps * height.taps * width.taps; }
  int64_t target_channels() const { return groups * group_targets; }

  /// How many neighbours along `dim` can move in one aligned access: a power of two that divides `count`.
  int source_vector(int dim, int64_t count) const;
  int target_vector(int dim, int64_t count) const;
  int filter_vector(int64_t count) const;  // along its source channels
};

/// Refuses steps too large for a tile.
Stencil stencil_of(const Conv& conv);

/// Defines BATCH, GROUPS, GROUP_SOURCES, GROUP_TARGETS; TAPS, STEP and DIVISOR with _D, _H and _W; the sizes and
/// strides of SOURCE and TARGET; and the strides of RESIDUAL and FILTER. Adds the pass's two operands as arguments.
void describe(const Stencil& stencil, KernelBuilder& kernel);

/// Defines TAP_STEP, PERIOD, START and SHIFT for tiles whose source positions count from `start`.
void describe(const StencilAxis& axis, char letter, int64_t start, KernelBuilder& kernel);

/// Defines SPLITS and SPLIT_PITCH.
void describe_splits(const SplitSum& split, int64_t splits, KernelBuilder& kernel);

/// The time of a launch that is shaped for a GPU, and of adding up its splits.
double stencil_seconds(const Work& work, const Conv& conv, int64_t splits, const DeviceInfo& device);

bool is_channels_last(const Tensor& tensor);

/// The smallest tile of at most `most` that covers `extent` in as few tiles as `most` would, a multiple of `multiple`.
int even_tile(int64_t extent, int64_t most, int64_t multiple = 1);

/// At most `wanted` work-groups that get equal shares of `parts`.
int even_shares(int64_t parts, int64_t wanted, const Conv& conv);

/// The same for the splits of bwd-weights, which must also fit the workspace.
int even_splits(int64_t parts, int64_t wanted, const Conv& conv);

/// From numbers that a wild configuration may make too large for an int.
Footprint footprint_of(double group_size, double registers, double local_bytes);

Obstacle footprint_obstacle(const Footprint& footprint, int64_t local_bytes, const DeviceInfo& device);

/// Keeps NVIDIA's compiler from taking registers that would cost a wave beside those that `footprint` allows.
void limit_registers(const Footprint& footprint, const DeviceInfo& device, KernelBuilder& kernel);

}  // namespace clconv::core
