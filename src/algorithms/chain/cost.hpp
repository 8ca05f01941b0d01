#pragma once

#include "algorithms/chain/tiling.hpp"

namespace clconv::core::chain {

/// From the end of the call before it in a chain to its own.
double link_seconds(const TiledLayer& tiled, const Kind& kind, const Room& room, const DeviceInfo& device);

/// What a chain takes besides its calls.
double start_seconds(const DeviceInfo& device);

}  // namespace clconv::core::chain
