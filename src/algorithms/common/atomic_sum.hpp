// An atomic split reduction of the weight gradient: a first launch clears the result or scales it by beta, and then
// each split adds its sums to it. It needs no workspace, and its order of additions differs from run to run.
#pragma once

#include <vector>

#include "algorithms/common/conv_kernel.hpp"

namespace clconv::core {

/// Whether the problem allows it.
bool sums_atomically(const Conv& conv);

/// Appends the first launch. Refuses a problem that does not allow it.
void begin_atomic_sum(const Conv& conv, int64_t splits, const DeviceInfo& device, Recipe& recipe);

/// Sets ATOMIC_ADD to the file that has add_atomically().
void describe_atomics(const DeviceInfo& device, KernelBuilder& kernel, Recipe& recipe);

/// As split_choices, whatever the workspace limit.
std::vector<int64_t> atomic_split_choices(const Conv& conv, int64_t tiles, int64_t steps, int64_t slots,
                                          const DeviceInfo& device);

/// What the first launch and the atomics add to the time; 0 for one split.
double atomic_sum_seconds(const Conv& conv, int64_t splits, const DeviceInfo& device);

/// The part of that by which atomics take longer than stores.
double atomics_seconds(const Conv& conv, int64_t splits, const DeviceInfo& device);

}  // namespace clconv::core
