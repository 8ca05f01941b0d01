#pragma once

#include "algorithms/common/algorithm.hpp"

namespace clconv::core {

/// The implicit GEMM of NVIDIA's sm_90, on wgmma and the copy engine, for operands whose channels are contiguous.
/// config.hpp says how its configurations read.
extern const Algorithm kHopper;

}  // namespace clconv::core
