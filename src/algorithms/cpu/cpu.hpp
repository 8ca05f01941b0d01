#pragma once

#include "algorithms/common/algorithm.hpp"

namespace clconv::core {

/// Every pass on a CPU: explicit vectors, register tiles and one work-item a group, with no barrier.
extern const Algorithm kCpu;

}  // namespace clconv::core
