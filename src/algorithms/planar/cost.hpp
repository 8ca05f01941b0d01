#pragma once

#include "algorithms/planar/layout.hpp"

namespace clconv::core::planar {

/// The clocks for which a compute unit is busy with one work-item's block.
double block_clocks(const Config& config, const DeviceInfo& device);

Estimate estimate_of(const Job& job, const Layout& layout, const DeviceInfo& device);

}  // namespace clconv::core::planar
