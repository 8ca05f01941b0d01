#pragma once

#include "algorithms/common/joined_sum.hpp"
#include "algorithms/igemm/layout.hpp"

namespace clconv::core::igemm {

/// The tiles of the result, which are the work-groups of one split.
int64_t tile_count(const Correlation& sum, const Tiling& tiling);

Joints joints_of(const Correlation& sum, const GroupLayout& layout, int64_t splits);

/// The time of the implicit GEMM, and of adding up its splits: in the same launch if it `joins`.
double estimate_seconds(const Conv& conv, const View& view, const GroupLayout& layout, int64_t splits, bool joins,
                        const DeviceInfo& device);

}  // namespace clconv::core::igemm
