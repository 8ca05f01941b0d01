#pragma once

#include "algorithms/igemm/layout.hpp"

namespace clconv::core::igemm {

/// The tiles of the result, which are the work-groups of one split.
int64_t tile_count(const Correlation& sum, const Tiling& tiling);

/// The time of the implicit GEMM, with the kernel that adds up its splits.
double estimate_seconds(const Conv& conv, const View& view, const GroupLayout& layout, int64_t splits,
                        const DeviceInfo& device);

}  // namespace clconv::core::igemm
