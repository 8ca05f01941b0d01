// Winograd for a CPU and a constant filter: transforms in vectors of channels, around the CPU kernel's product.
#pragma once

#include "algorithms/winograd/schedule.hpp"

namespace clconv::core {

/// Of one call, with a product that takes `product_seconds` for each chunk.
double seconds_on_cpu(const Conv& conv, const Schedule& schedule, double product_seconds, const DeviceInfo& device);

void build_on_cpu(const Conv& conv, const DeviceInfo& device, const WinogradConfig& config, Recipe& recipe);

}  // namespace clconv::core
