#include "problem/conv.hpp"

#include <algorithm>
#include <utility>

#include "problem/shapes.hpp"

namespace clconv::core {
namespace {

constexpr int64_t kNoLimit = std::numeric_limits<int64_t>::max();  // which a problem's text leaves out

Tensor tensor_of(const Problem& problem, Role role, const TensorShape& shape) {
  Tensor tensor;
  tensor.type = shape.type;
  tensor.role = role;
  tensor.align = std::max<int64_t>(problem.align, bytes_of(shape.type));
  for (size_t axis = 0; axis < shape.sizes.size(); ++axis) {
    Dim& dim = tensor.dims.at(axis < kDepth ? axis : kDims - shape.sizes.size() + axis);
    dim.size = shape.sizes[axis];
    dim.size_varies = role != Role::w && axis != kChannel;
    dim.stride = dim.size == 1 && !dim.size_varies ? 0 : shape.strides[axis];
  }
  return given_strides(problem, role).empty() ? tensor.packed(layout_order(problem, role)) : tensor;
}

void add_tensors(Conv& conv, const Problem& problem) {
  const auto add = [&](Tensor& tensor, Role role) {
    if (const std::optional<TensorShape> shape = shape_of(problem, role)) tensor = tensor_of(problem, role, *shape);
  };
  add(conv.x, Role::x);
  add(conv.w, Role::w);
  add(conv.y, Role::y);
  conv.residual = conv.result();
  conv.residual.role = Role::residual;
  add(conv.residual, Role::residual);
}

void add_epilogue(Conv& conv, const Problem& problem) {
  conv.epilogue.blends = result_type(problem) != Type::i32;
  conv.epilogue.scales = problem.scales;
  conv.epilogue.residual = problem.residual;
  conv.epilogue.act = nonlinearity_of(problem, &Problem::act);
  conv.epilogue.y_zero = problem.y_zero;
  if (!problem.bias) return;
  if (conv.pass == Pass::bwd_weights) {
    conv.bias_gradient = BiasGradient{.type = problem.bias_type, .of_x = problem.transposed};
  } else {
    conv.epilogue.bias = problem.bias_type;
  }
}

/// A transposed layer is the data gradient of the ordinary layer that runs from its output to its input.
void transpose(Conv& conv) {
  std::swap(conv.x, conv.y);
  std::swap(conv.c, conv.k);
  for (Axis& axis : conv.axes) std::swap(axis.in, axis.out);
  if (conv.pass != Pass::bwd_weights) conv.pass = conv.pass == Pass::fwd ? Pass::bwd_data : Pass::fwd;
}

int64_t default_workspace(const Conv& conv) {
  int64_t tensors = 0;
  for (const Tensor* tensor : {&conv.x, &conv.w, &conv.y}) {
    tensors += std::min(tensor->elements(), tensor->span()) * bytes_of(tensor->type);
  }
  return std::max(tensors, kModestWorkspaceBytes);
}

}  // namespace

Conv lower(const Problem& problem) {
  validate(problem);
  Conv conv;
  conv.pass = problem.pass.value_or(Pass::fwd);
  conv.op = problem.op;
  conv.edge = problem.edge;
  conv.rank = static_cast<int>(problem.in.size());
  conv.n = problem.n;
  conv.c = problem.c.value_or(0);
  conv.k = problem.k.value_or(0);
  conv.groups = problem.groups;
  std::ranges::copy_backward(axes_of(problem), conv.axes.end());
  const auto is_padded = [](const Axis& axis) { return axis.pad > 0 || axis.pad_end > 0; };
  if (std::ranges::any_of(conv.axes, is_padded)) conv.pad_mode = problem.pad_mode;
  conv.pixel_shuffle = problem.pixel_shuffle;
  add_tensors(conv, problem);
  conv.prologue = {problem.in_affine, nonlinearity_of(problem, &Problem::in_act), problem.transposed};
  conv.zero_points = {problem.x_zero, problem.w_zero};
  add_epilogue(conv, problem);
  if (problem.transposed) transpose(conv);

  if (!is_only_for_f32(problem.math) || problem.type == Type::f32) conv.math = problem.math;
  conv.deterministic = problem.deterministic;
  conv.has_default_workspace = problem.workspace_limit.value_or(kNoLimit) == kNoLimit;
  conv.workspace_limit = conv.has_default_workspace ? default_workspace(conv) : problem.workspace_limit.value_or(0);
  conv.work_groups = problem.work_groups;
  conv.dynamic = problem.dynamic;
  conv.constant_w = problem.constant_w;
  conv.has_f32_bound = has_f32_bound(problem);
  return conv;
}

}  // namespace clconv::core
