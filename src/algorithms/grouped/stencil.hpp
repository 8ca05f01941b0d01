// A convolution as a filter that slides over a source, group by group, in the terms of sliding_correlation_of():
//
//                source  result  the pass computes
//   fwd          x       y       the result
//   bwd-data     dy      dx      the result; the taps are counted backwards, so that term_step is positive
//   bwd-weights  x       dy      the filter
#pragma once

#include <limits>
#include <vector>

#include "algorithms/common/algorithm.hpp"
#include "algorithms/common/correlation.hpp"
#include "algorithms/common/cost_model.hpp"
#include "algorithms/common/quantised.hpp"
#include "algorithms/common/split_sum.hpp"

namespace clconv::core {

inline constexpr Features kStencilFeatures = {kEveryPass,
                                              kFloatTypes,
                                              kByteTypes,
                                              Feature::groups,
                                              Feature::upsample,
                                              Feature::dynamic,
                                              Feature::strict_math,
                                              Feature::padded_source,
                                              Feature::source_prologue};

struct Stencil {
  bool computes_filter = false;
  bool taps_are_reversed = false;
  bool dynamic = false;
  bool has_bytes = false;
  bool source_has_zero = false, filter_has_zero = false;
  int64_t exact_terms = std::numeric_limits<int64_t>::max();  // of a sum of bytes in a float
  bool repeats = false;                                       // the source's elements in its padding
  Prologue prologue;
  double change_instructions = 0;  // for each element that goes through it
  int64_t most_terms = 0;          // of a running sum
  int64_t batch = 0, groups = 1;
  int64_t group_sources = 1, group_results = 1;  // channels
  CorrelationAxis depth, height, width;
  Tensor source, result, residual;
  Tensor filter;  // result channel of the group, source channel of the group, taps
  int64_t filter_group_stride = 0;

  bool has_depth() const;
  int64_t taps() const { return depth.terms * height.terms * width.terms; }
  int64_t result_channels() const { return groups * group_results; }

  /// How many neighbours along `dim` can move in one aligned access: a power of two that divides `count`.
  int source_vector(int dim, int64_t count) const;
  int result_vector(int dim, int64_t count) const;
  int filter_vector(int64_t count) const;  // along its source channels

  /// Whether a filter of bytes can be read from end to end, four source channels at a time.
  bool has_filter_of_words() const;
};

/// Refuses steps too large for a tile.
Stencil stencil_of(const Conv& conv);

/// Sets the parameters of grouped/stencil.cl, and adds the two operands, the prologue and the zero points as arguments.
/// A tile counts its slots from `first_row` and `first_column` of the source, and `height` and `width` are the axes as
/// seen from there.
void describe(const Conv& conv, const CorrelationAxis& height, int64_t first_row, const CorrelationAxis& width,
              int64_t first_column, KernelBuilder& kernel);

/// Of a launch that is shaped for a GPU, and whose neighbouring work-items take neighbouring images.
Estimate across_images_estimate(const Work& work, const DeviceInfo& device);

/// Of one that takes its images one at a time.
Estimate stencil_estimate(const Work& work, const Conv& conv, const DeviceInfo& device);

/// Its time, with that of adding up its splits.
double stencil_seconds(const Work& work, const Conv& conv, int64_t splits, const DeviceInfo& device);

bool is_channels_last(const Tensor& tensor);
bool is_images_last(const Tensor& tensor);

/// What it takes to make a float of a byte, and to round a float to one and pack it.
inline constexpr double kFromByteInstructions = 3, kToByteInstructions = 4;

/// At most `wanted` work-groups that get equal shares of `parts`.
int even_shares(int64_t parts, int64_t wanted, const Conv& conv);

/// The same for the splits of bwd-weights, which must also fit the workspace.
int even_splits(int64_t parts, int64_t wanted, const Conv& conv);

inline constexpr int kMostStencilRegisters = 240;  // of a Footprint

/// From numbers that a wild configuration may make too large for an int.
Footprint footprint_of(double group_size, double registers, double local_bytes);

/// For limit_registers: an estimate below a certain number is too tight.
Footprint with_least_registers(Footprint footprint);

}  // namespace clconv::core
