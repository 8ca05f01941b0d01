#pragma once

#include "algorithms/algorithm.hpp"

namespace clconv::core {

/// Direct convolution from tiles in local memory, in fwd and bwd-data. A configuration such as
/// "fma-1x16x32-k32-c3-i8x8-s2" gives a work-group's images, rows and width; its result channels; the source channels
/// that it stages at once; a work-item's rows and result channels; and how many work-items share each sum.
extern const Algorithm kTiled;

}  // namespace clconv::core
