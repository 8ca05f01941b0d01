// Changes to a problem's axes that move no element. They name an axis by its dimension in a tensor.
#pragma once

#include "problem/conv.hpp"

namespace clconv::core {

/// Whether each position of x meets only the same one of y.
bool is_pointwise(const Axis& axis);

/// Makes `outer` a part of `inner`, if it continues that in all tensors with pixels. Both must be pointwise, as the
/// batch always is. The problem must not be dynamic.
void merge_axes(Conv& conv, int outer, int inner);

void swap_axes(Conv& conv, int one, int other);

}  // namespace clconv::core
