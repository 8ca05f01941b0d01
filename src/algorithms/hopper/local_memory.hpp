// How a work-group's local memory is shared out among the two rings and the sums that are set aside.
#pragma once

#include "algorithms/hopper/layout.hpp"

namespace clconv::core::hopper {

/// Completes a layout whose stages have their sizes.
Obstacle share_out_local_memory(const Job& job, Layout& layout);

/// That the first-level cache is left with, beside so much local memory.
int64_t cache_bytes_beside(int64_t local_bytes);

}  // namespace clconv::core::hopper
