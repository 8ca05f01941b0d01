// A deterministic split reduction: each split writes its sums to the workspace, and a second kernel adds them up in a
// fixed order and applies the epilogue.
#pragma once

#include "algorithms/common/kernel_builder.hpp"

namespace clconv::core {

class SplitSum {
 public:
  /// Reserves the workspace. With one split there is nothing to add up, and partials() is `output` itself.
  SplitSum(const Conv& conv, const Output& output, int64_t splits, Recipe& recipe);

  /// Where split 0 stores its sums: a packed tensor in the result's order of dimensions.
  const Output& partials() const { return partials_; }

  /// The problem with those partials for its result.
  Conv partial_conv() const;

  /// The elements from one split's partials to the next's. Every split must write all of its own.
  int64_t pitch() const { return pitch_; }

  /// Appends the second kernel.
  void finish(const DeviceInfo& device, Recipe& recipe) const;

 private:
  Conv conv_;
  Output output_, partials_;
  int64_t splits_;
  int64_t pitch_ = 0;
};

/// The most splits of `result` that fit the problem's workspace limit. It is 1 where a dynamic problem could outgrow
/// any limit.
int64_t most_splits(const Conv& conv, const Tensor& result, int64_t reserved_bytes = 0);

/// What a split adds to the time: the second kernel, and 0 for one split.
double split_sum_seconds(const Tensor& result, int64_t splits, const DeviceInfo& device);

}  // namespace clconv::core
