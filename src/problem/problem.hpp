// A layer and a pass, in the user's own terms. docs/problems.md describes each field.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/element.hpp"

namespace clconv::core {

// The values of these enums are those of their namesakes in clconv.h.
enum class Pass { fwd, bwd_data, bwd_weights };
enum class Layout { nchw, nhwc, chwn };
enum class FilterLayout { kcrs, krsc, crsk, rsck };
enum class Residual { none, pre, post };
enum class Activation {
  none,
  relu,
  relu6,
  leaky_relu,
  prelu,
  gelu,
  gelu_tanh,
  silu,
  sigmoid,
  tanh,
  hardswish,
  hardsigmoid,
  mish,
  softplus,
  elu,
  clip
};
enum class Math { standard, strict, tf32, bf16x3 };  // `standard` is spelled "default"
enum class Op { conv, shift };
enum class Edge { zero, keep };
enum class PadMode { zeros, reflect, replicate, circular };
enum class FilterZero { none, tensor, channel };

/// Other types ignore such a mode.
constexpr bool is_only_for_f32(Math math) { return math == Math::tf32 || math == Math::bf16x3; }

/// One value for all axes, or one per axis. Empty means the default.
using PerAxis = std::vector<int64_t>;

struct Problem {
  std::string name;
  int64_t n = 1;
  std::optional<int64_t> c, k;
  int64_t groups = 1;
  PerAxis in, filter, stride, dilation, upsample, pad, pad_end;
  bool transposed = false;
  PerAxis output_pad;
  Op op = Op::conv;
  Edge edge = Edge::zero;
  PadMode pad_mode = PadMode::zeros;
  PerAxis nearest;
  int64_t pixel_shuffle = 1;

  std::optional<Pass> pass;  // unset is `fwd` to the library, and all three to the tool
  Type type = Type::f32;
  std::optional<Type> w_type, out_type;
  Layout layout = Layout::nchw;
  std::optional<FilterLayout> filter_layout;
  std::vector<int64_t> x_strides, w_strides, y_strides, residual_strides;
  int64_t align = 16;

  bool bias = false;
  Type bias_type = Type::f32;
  bool scales = false;
  Residual residual = Residual::none;
  Activation act = Activation::none;
  std::optional<float> act_param, act_param2;

  bool in_affine = false;
  Activation in_act = Activation::none;
  std::optional<float> in_act_param, in_act_param2;

  bool x_zero = false, y_zero = false;
  FilterZero w_zero = FilterZero::none;

  Math math = Math::standard;
  bool deterministic = true;
  std::optional<int64_t> workspace_limit, work_groups;
  bool dynamic = false;
  bool constant_w = false;

  bool operator==(const Problem&) const = default;
};

}  // namespace clconv::core
