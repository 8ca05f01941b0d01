// A deterministic split reduction: each split writes its sums to the workspace, and a second kernel adds them up in a
// fixed order and applies the epilogue.
#pragma once

#include <vector>

#include "algorithms/common/conv_kernel.hpp"
#include "algorithms/common/output.hpp"

namespace clconv::core {

class SplitSum {
 public:
  /// Reserves the workspace. With one split there is nothing to add up, and partials() is `output` itself.
  /// The partials are packed in `order`, or else in the result's own.
  SplitSum(const Conv& conv, const Output& output, int64_t splits, Recipe& recipe, std::optional<DimOrder> order = {});

  /// Where split 0 stores its sums.
  const Output& partials() const { return partials_; }

  /// The problem with those partials for its result.
  Conv partial_conv() const;

  /// The elements from one split's partials to the next's. Every split must write all of its own.
  int64_t pitch() const { return pitch_; }

  /// Sets the parameters of common/split.cl. `count` may differ from its own, for splits that need no workspace.
  void describe(Value count, KernelBuilder& kernel) const;

  /// Appends the second kernel.
  void finish(const DeviceInfo& device, Recipe& recipe) const;

 private:
  Conv conv_;
  Output output_, partials_;
  int64_t splits_;
  int64_t pitch_ = 0;
};

/// Appends the second kernel with no splits to add, which clears the result or scales it by beta.
void append_empty_sum(const Conv& conv, const DeviceInfo& device, Recipe& recipe);

/// Of one split's sums in the workspace.
int64_t partial_bytes(const Tensor& result);

/// The most splits of `result` that fit the problem's workspace limit. It is 1 where a dynamic problem could outgrow
/// any limit.
int64_t most_splits(const Conv& conv, const Tensor& result, int64_t reserved_bytes = 0);

/// The numbers of splits worth estimating for `tiles` work-groups of `steps` steps each, on a device that runs `slots`
/// at once. If the problem asks for a number of work-groups, that decides.
std::vector<int64_t> split_choices(const Conv& conv, int64_t tiles, int64_t steps, int64_t slots,
                                   const DeviceInfo& device);

/// The same for a kernel that runs one work-group a compute unit: none, and those that fill the device once or twice.
std::vector<int64_t> filling_splits(const Conv& conv, int64_t tiles, int64_t steps, int64_t units);

/// What a split adds to the time: the second kernel, and 0 for one split.
double split_sum_seconds(const Tensor& result, int64_t splits, const DeviceInfo& device);

}  // namespace clconv::core
