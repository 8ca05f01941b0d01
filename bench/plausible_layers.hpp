// Layers such as real models have, at their real sizes.
#pragma once

#include <cstdint>

#include "problem/problem.hpp"

namespace clconv::bench {

/// One pass of a layer from vision, audio, video or signal processing, named for its kind. A seed gives the same one on
/// every platform.
core::Problem plausible_layer(uint64_t seed);

}  // namespace clconv::bench
