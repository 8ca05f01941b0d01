#pragma once

#include "algorithms/common/algorithm.hpp"

namespace clconv::core {

/// Layers of many small groups, which would leave most of a GEMM's tile empty.
extern const Algorithm kGrouped;

}  // namespace clconv::core
