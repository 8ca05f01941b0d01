// To an algorithm, a shift convolution is a 1x1 convolution with a window on each axis, and the shifts as data.
#pragma once

#include "algorithms/common/conv_kernel.hpp"

namespace clconv::core {

/// Whether anything can move. A shift in a 1x1 window is a plain convolution.
inline bool is_shifted(const Conv& conv) { return conv.height().window > 1 || conv.width().window > 1; }

/// Sets the parameters of common/shift.cl and adds the shifts as an argument.
void describe_shifts(const Conv& conv, KernelBuilder& kernel);

/// The same if the problem is shifted, and IS_SHIFTED in any case.
void describe_any_shifts(const Conv& conv, KernelBuilder& kernel);

}  // namespace clconv::core
