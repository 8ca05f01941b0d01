// A constant filter in the layout that the CPU kernel reads straight through; see cpu/prepared_layout.cl.
#pragma once

#include "algorithms/cpu/blocking.hpp"

namespace clconv::core::cpu {

/// Appends the launch that prepares it, and returns the tensor that the later launches read as their w.
Tensor prepare_filter(const Conv& conv, const Tile& tile, const DeviceInfo& device, Recipe& recipe);

}  // namespace clconv::core::cpu
