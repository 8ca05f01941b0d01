#pragma once

#include "algorithms/common/algorithm.hpp"

namespace clconv::core {

/// Every pass on a CPU: explicit vectors, register tiles and one work-item a group, with no barrier.
extern const Algorithm kCpu;

namespace cpu {

/// For an algorithm that prepares the filter itself before it calls kCpu, as [group][panel][channel][tap][lane]: the
/// lanes of a panel. Refuses a problem or a configuration with another layout.
int panel_lanes(const Conv& conv, std::string_view config);

}  // namespace cpu

}  // namespace clconv::core
