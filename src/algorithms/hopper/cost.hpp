#pragma once

#include "algorithms/hopper/layout.hpp"

namespace clconv::core::hopper {

/// The time of the pipeline, with the kernel that adds up its splits.
double estimate_seconds(const Job& job, const Layout& layout, const DeviceInfo& device);

}  // namespace clconv::core::hopper
