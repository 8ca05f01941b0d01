// A valid problem in its plain form, which is all that algorithms see: three spatial axes, every default and stride
// spelled out, and a transposed layer turned into the ordinary one whose gradient it is.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>

#include "problem/problem.hpp"
#include "problem/reals.hpp"
#include "problem/tensor.hpp"

namespace clconv::core {

/// x[i] meets w[r] in y[o] where i * upsample = o * stride + r * dilation - pad.
struct Axis {
  int64_t in = 1, out = 1, filter = 1;
  int64_t stride = 1, dilation = 1, upsample = 1;
  int64_t pad = 0, pad_end = 0;
  int64_t window = 1;   // of a shift convolution, whose `filter` is 1
  int64_t nearest = 1;  // i then counts `repeated()` positions, and reads x[i / nearest]

  int64_t repeated() const { return in * nearest; }

  /// From the first tap to the last.
  int64_t reach() const { return (filter - 1) * dilation + 1; }
};

/// What happens to a sum on its way into the result. Its per-channel tensors are dense.
struct Epilogue {
  bool blends = true;  // by the caller's alpha and beta; an i32 or intermediate result does not
  std::optional<Type> bias;
  bool scales = false;
  Residual residual = Residual::none;
  Nonlinearity act{};
  bool y_zero = false;
};

/// What happens to an element of the layer's input on its way into the sums: act(element * scale + shift), rounded to
/// the element's type. Gaps stay zero.
struct Prologue {
  bool affine = false;  // Role::in_scales and Role::in_shifts are dense, images by channels
  Nonlinearity act{};
  bool of_y = false;  // a transposed layer's input is the plain form's y

  bool is_present() const { return affine || act.kind != Activation::none; }
};

/// Which operands have a zero point, that is subtracted before they are multiplied. A gap counts as the source's.
struct ZeroPoints {
  bool source = false;
  FilterZero factor = FilterZero::none;

  bool is_present() const { return source || factor != FilterZero::none; }
};

/// The second result of bwd-weights: the sum of one operand over all but its channels.
struct BiasGradient {
  Type type = Type::f32;
  bool of_x = false;  // a transposed layer's output is the plain form's x
};

/// Unless the caller sets a limit, a plan may ask for so much, or for the size of x, w and y if that is more.
inline constexpr int64_t kModestWorkspaceBytes = int64_t{128} << 20;

struct Conv {
  Pass pass = Pass::fwd;
  Op op = Op::conv;
  Edge edge = Edge::zero;
  PadMode pad_mode = PadMode::zeros;  // zeros wherever no axis is padded
  int64_t pixel_shuffle = 1;          // y has the shuffled shape, while `k` and the axes count before the shuffle
  int rank = 0;
  int64_t n = 0, c = 0, k = 0, groups = 1;
  std::array<Axis, 3> axes;  // depth, height, width; a lower rank uses the last ones

  // A gradient stands in its tensor's place. For a transposed layer, x has Role::y and y has Role::x.
  Tensor x, w, y;
  Tensor residual;  // shaped and typed like the result, and equal to it but for its role unless it has own strides
  Prologue prologue;
  ZeroPoints zero_points;
  Epilogue epilogue;
  std::optional<BiasGradient> bias_gradient;

  Math math = Math::standard;
  bool deterministic = true;
  int64_t workspace_limit = std::numeric_limits<int64_t>::max();
  bool has_default_workspace = false;  // the limit is the library's, or what is left of that
  std::optional<int64_t> work_groups;
  bool dynamic = false;     // the programs must suit every batch and image size
  bool constant_w = false;  // a launch may prepare w once, for all calls

  /// Whether the caller's result must keep the error bound of f32. A problem that is derived from this one inherits it.
  bool has_f32_bound = false;

  /// As clconv 0.1.0 saw it, whose sums could be longer.
  Conv with_long_sums() const {
    Conv lenient = *this;
    lenient.has_f32_bound = false;
    return lenient;
  }

  /// For a kernel that the caller has named, which only the caller's own limit may refuse.
  Conv without_default_workspace() const {
    Conv lenient = *this;
    if (has_default_workspace) lenient.workspace_limit = std::numeric_limits<int64_t>::max();
    return lenient;
  }

  const Axis& depth() const { return axes[0]; }
  const Axis& height() const { return axes[1]; }
  const Axis& width() const { return axes[2]; }
  int64_t group_c() const { return c / groups; }
  int64_t group_k() const { return k / groups; }
  int64_t taps() const { return depth().filter * height().filter * width().filter; }

  Tensor& result() { return pass == Pass::fwd ? y : pass == Pass::bwd_data ? x : w; }
  const Tensor& result() const { return pass == Pass::fwd ? y : pass == Pass::bwd_data ? x : w; }
  Type operand_type() const { return pass == Pass::bwd_data ? y.type : x.type; }
};

/// Validates and lowers. Throws Status::invalid_problem with the field, its value and the remedy.
Conv lower(const Problem& problem);

}  // namespace clconv::core
