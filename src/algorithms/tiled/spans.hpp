#pragma once

#include "algorithms/algorithm.hpp"

namespace clconv::core {

/// Direct bwd-weights, in which a work-item slides down spans of the output gradient. A configuration such as
/// "fma-1x4x28-k64-c3-i2x7x7-r2-l4-split132" gives the images, rows and width of a staged tile; a work-group's output
/// and input channels; a work-item's output channels and block of taps; the rows of its strip; how many work-items
/// share the strips; and how many work-groups share the tiles.
extern const Algorithm kSpans;

}  // namespace clconv::core
