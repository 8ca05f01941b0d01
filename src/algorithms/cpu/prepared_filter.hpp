// A constant filter in the layout that the CPU kernel reads straight through; see cpu/prepared_layout.cl.
#pragma once

#include "algorithms/cpu/blocking.hpp"

namespace clconv::core::cpu {

/// Its floats. They are prepared_w to the launch that writes them, and w to the others.
Tensor prepared_filter(int64_t bytes, Role role);

/// Appends the launch that prepares it.
void prepare_filter(const Conv& conv, const Tile& tile, const DeviceInfo& device, Recipe& recipe);

}  // namespace clconv::core::cpu
