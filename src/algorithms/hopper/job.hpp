// A problem, as the pipeline sees it.
#pragma once

#include <optional>

#include "algorithms/common/correlation.hpp"
#include "algorithms/common/pad_fold.hpp"
#include "algorithms/hopper/config.hpp"

namespace clconv::core::hopper {

inline constexpr int kPartColumns = 64;

/// The tensors that are the first to leave the cache.
struct Streams {
  bool source = false, factor = false, result = false;
};

struct Job {
  Conv conv;
  Correlation sum{};
  PadFold fold{};                    // if it is present, `conv` and `sum` count the padding as a part of dx
  bool is_planar = false;            // the source, and in bwd-weights the factor too
  std::optional<int> source_runs{};  // the dimension along which the copy engine can bring runs of those: kWidth, or
                                     // the images' kChannel
  bool factor_along_columns = false;
  bool result_is_mappable = false;   // so that a whole sum leaves as boxes of pixels
  std::optional<int> result_runs{};  // the axis along which it could leave a planar result in runs
  bool result_has_pairs = false;     // of phases, along its contiguous axis
  int result_vector = 1;             // of a shuffled result that does neither
  Streams streams{};
  int64_t local_bytes = 0;

  /// The side of a box along the source's runs.
  int copied_side(const Box& box) const { return source_runs == kWidth ? box.w : box.n; }
  int element_bytes() const { return bytes_of(sum.source.type); }

  /// Whether boxes with such a side, along depth, height or width, can fold.
  bool folds(int axis, int side) const {
    return fold.axes.at(axis).fits(side, sum.axes.at(axis).row_period(), fold.axes.at(axis).leading);
  }
};

/// Whether a weight gradient could take the lines of its boxes a dilation apart.
bool takes_spaced_halo(const Job& job);

/// Whether all tiles of the same columns meet the same factor.
bool has_one_filter(const Job& job);

/// The taps of zero that a doubled part would add to the width of a phase, if it can be doubled.
std::optional<int64_t> doubling_taps(const Job& job);

/// Refuses a problem that the pipeline cannot read.
Job job_of(const Conv& conv, const DeviceInfo& device);

}  // namespace clconv::core::hopper
