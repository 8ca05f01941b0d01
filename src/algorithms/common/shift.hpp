// To an algorithm, a shift convolution is a 1x1 convolution with a window on each axis, and the shifts as data.
#pragma once

#include "algorithms/common/kernel_builder.hpp"

namespace clconv::core {

/// Whether anything can move. A shift in a 1x1 window is a plain convolution.
inline bool is_shifted(const Conv& conv) { return conv.height().window > 1 || conv.width().window > 1; }

/// Adds the argument of BUFFER(const int, shifts), and common/shift.cl with its defines.
void describe_shifts(const Conv& conv, KernelBuilder& kernel);

}  // namespace clconv::core
