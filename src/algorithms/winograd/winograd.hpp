#pragma once

#include "algorithms/common/algorithm.hpp"

namespace clconv::core {

/// Winograd's minimal filtering for f32 layers of stride 1: transforms of the operands, one product for each point by
/// another algorithm, and a transform back.
extern const Algorithm kWinograd;

}  // namespace clconv::core
