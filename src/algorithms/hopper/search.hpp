#pragma once

#include <vector>

#include "algorithms/common/algorithm.hpp"
#include "algorithms/hopper/layout.hpp"

namespace clconv::core::hopper {

/// Estimates every sensible grid, box and split, and returns the best few that differ in kind.
std::vector<Candidate> search(const Job& job, const DeviceInfo& device);

}  // namespace clconv::core::hopper
