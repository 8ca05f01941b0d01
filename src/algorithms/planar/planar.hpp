#pragma once

#include "algorithms/common/algorithm.hpp"

namespace clconv::core {

/// For groups of few channels whose filters are long or deep, or whose strides are large: no product is shared between
/// channels, so each plane slides its own filter, and takes the taps in parts.
extern const Algorithm kPlanar;

}  // namespace clconv::core
