// A problem's geometry and tensors in the user's own terms: x is the layer's input and y its output, transposed or not.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "problem/conv.hpp"
#include "problem/problem.hpp"

namespace clconv::core {

/// Throws Status::invalid_problem with the field, its value and the remedy.
void validate(const Problem& problem);

/// One for each axis of a valid problem's `in`, with the defaults filled in.
///
/// In a transposed layer `in` is still x's size and `out` is y's, and x[i] meets w[r] in y[i * stride + r * dilation -
/// pad]; its `pad_end` has the output padding subtracted. In a shift, `filter` is 1 and `window` is the window.
std::vector<Axis> axes_of(const Problem& problem);

/// x and y are N x channels x the spatial axes. w is K x C/groups x taps, or C x K/groups x taps in a transposed layer,
/// or just K x C in a shift. The bias, scales, slopes and zero points have one axis, and the input's scales and
/// shifts are N x C.
struct TensorShape {
  Type type = Type::f32;
  std::vector<int64_t> sizes;
  std::vector<int64_t> strides;  // in elements
  bool written = false;          // the result and the bias gradient are
  int64_t elements = 0;
  int64_t bytes = 0;  // from the first element to the end of the last
};

/// For a valid problem. Nothing if it has no such tensor, or for the shifts and the workspace.
std::optional<TensorShape> shape_of(const Problem& problem, Role role);

/// The sizes alone, whether or not the problem has that tensor.
std::vector<int64_t> sizes_of(const Problem& problem, Role role);

/// The strides that the problem spells out, or none for a dense tensor. A residual falls back on the result's.
std::vector<int64_t> given_strides(const Problem& problem, Role role);

/// Role::y, Role::x or Role::w, by the pass.
Role result_role(const Problem& problem);

// With their defaults filled in. These also take an incomplete problem.
Type result_type(const Problem& problem);

/// Whether the result is f32, and a sum of floating products that `math` does not allow to be cut.
bool has_f32_bound(const Problem& problem);
FilterLayout filter_layout_of(const Problem& problem);

bool has_prologue(const Problem& problem);
bool has_zero_points(const Problem& problem);

/// Whether it has u8 or zero points, and so no gradients.
bool is_forward_only(const Problem& problem);

/// Indices into a shape's `sizes` from the layout's slowest axis to its fastest, such as 0, 2, 3, 1 for nhwc. Explicit
/// strides do not affect it, and of the sizes it reads only how many `in` has.
std::vector<int> axis_order(const Problem& problem, Role role);

/// The same for the five dimensions of a Tensor.
DimOrder layout_order(const Problem& problem, Role role);

/// For a valid shift: dh and dw for each channel, which take each position of the window in turn.
std::vector<int32_t> default_shifts(const Problem& problem);

/// Throws Status::invalid_argument unless the problem is a shift and these are C x 2 values inside its window.
void validate_shifts(const Problem& problem, std::span<const int32_t> shifts);

}  // namespace clconv::core
