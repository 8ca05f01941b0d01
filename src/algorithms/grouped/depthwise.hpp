#pragma once

#include "algorithms/common/algorithm.hpp"

namespace clconv::core {

/// Layers whose groups have one input channel, and any number of output channels.
extern const Algorithm kDepthwise;

}  // namespace clconv::core
