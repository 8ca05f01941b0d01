#include "problem/shapes.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/arithmetic.hpp"
#include "base/error.hpp"

namespace clconv::core {
namespace {

int64_t value_at(const PerAxis& values, size_t axis, int64_t fallback) {
  if (values.empty()) return fallback;
  return values.size() == 1 ? values[0] : values.at(axis);
}

Axis axis_at(const Problem& problem, size_t index) {
  Axis axis;
  axis.in = problem.in[index];
  axis.stride = value_at(problem.stride, index, 1);
  if (problem.op == Op::shift) {
    axis.window = value_at(problem.filter, index, 1);
    axis.out = ceil_div(axis.in, axis.stride);
    return axis;
  }
  axis.filter = value_at(problem.filter, index, 1);
  axis.dilation = value_at(problem.dilation, index, 1);
  axis.upsample = value_at(problem.upsample, index, 1);
  axis.nearest = value_at(problem.nearest, index, 1);
  axis.pad = value_at(problem.pad, index, 0);
  axis.pad_end = value_at(problem.pad_end, index, axis.pad) - value_at(problem.output_pad, index, 0);
  const int64_t reach = axis.reach();
  const int64_t padding = axis.pad + axis.pad_end;
  axis.out = problem.transposed ? (axis.in - 1) * axis.stride + reach - padding
                                : floor_div(axis.repeated() * axis.upsample + padding - reach, axis.stride) + 1;
  return axis;
}

bool has_tensor(const Problem& problem, Role role) {
  switch (role) {
    case Role::x:
    case Role::w:
    case Role::y: return true;
    case Role::bias: return problem.bias;
    case Role::scales: return problem.scales;
    case Role::slopes: return problem.act == Activation::prelu;
    case Role::residual: return problem.residual != Residual::none;
    case Role::in_scales:
    case Role::in_shifts: return problem.in_affine;
    case Role::x_zero: return problem.x_zero;
    case Role::w_zero: return problem.w_zero != FilterZero::none;
    case Role::y_zero: return problem.y_zero;
    default: return false;
  }
}

bool is_per_channel(Role role) { return role == Role::bias || role == Role::scales || role == Role::slopes; }
bool is_of_affine(Role role) { return role == Role::in_scales || role == Role::in_shifts; }
bool is_zero_point(Role role) { return role == Role::x_zero || role == Role::w_zero || role == Role::y_zero; }

Type type_of(const Problem& problem, Role role) {
  if (role == Role::bias) return problem.bias_type;
  if (is_per_channel(role) || is_of_affine(role)) return Type::f32;
  if (role == Role::residual || role == Role::y_zero || role == result_role(problem)) return result_type(problem);
  return role == Role::w || role == Role::w_zero ? problem.w_type.value_or(problem.type) : problem.type;
}

}  // namespace

std::vector<Axis> axes_of(const Problem& problem) {
  std::vector<Axis> axes(problem.in.size());
  for (size_t index = 0; index < axes.size(); ++index) axes[index] = axis_at(problem, index);
  return axes;
}

std::vector<int64_t> sizes_of(const Problem& problem, Role role) {
  const int64_t c = problem.c.value_or(0);
  const int64_t k = problem.k.value_or(0);
  if (is_per_channel(role)) return {result_role(problem) == Role::x ? c : k};
  if (is_of_affine(role)) return {problem.n, c};
  if (is_zero_point(role)) return {role == Role::w_zero && problem.w_zero == FilterZero::channel ? k : 1};
  if (role == Role::residual) role = result_role(problem);
  if (role == Role::w && problem.op == Op::shift) return {k, c};

  const int64_t shuffle = problem.pixel_shuffle;
  std::vector<int64_t> sizes = {problem.n, role == Role::x ? c : k / (shuffle * shuffle)};
  if (role == Role::w) sizes = {problem.transposed ? c : k, (problem.transposed ? k : c) / problem.groups};
  for (const Axis& axis : axes_of(problem)) {
    const int64_t pixels = role == Role::x ? axis.in : axis.out * shuffle;
    sizes.push_back(role == Role::w ? axis.filter : pixels);
  }
  return sizes;
}

std::optional<TensorShape> shape_of(const Problem& problem, Role role) {
  if (!has_tensor(problem, role)) return std::nullopt;
  TensorShape shape;
  shape.type = type_of(problem, role);
  shape.written = role == result_role(problem) || (role == Role::bias && problem.pass == Pass::bwd_weights);
  shape.sizes = sizes_of(problem, role);
  shape.strides = given_strides(problem, role);
  const bool dense = shape.strides.empty();
  shape.strides.resize(shape.sizes.size());

  shape.elements = 1;
  int64_t dense_stride = 1;
  int64_t last = 0;
  const std::vector<int> order = axis_order(problem, role);
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    const int64_t size = shape.sizes[*axis];
    if (dense) shape.strides[*axis] = dense_stride;
    dense_stride *= std::max<int64_t>(size, 1);
    shape.elements *= size;
    last += (size - 1) * shape.strides[*axis];
  }
  shape.bytes = shape.elements == 0 ? 0 : (last + 1) * bytes_of(shape.type);
  return shape;
}

Role result_role(const Problem& problem) {
  if (problem.pass == Pass::bwd_weights) return Role::w;
  return problem.pass == Pass::bwd_data ? Role::x : Role::y;
}

bool has_f32_bound(const Problem& problem) {
  const bool is_tf32 = problem.math == Math::tf32 && problem.type == Type::f32;
  return result_type(problem) == Type::f32 && !is_integer(problem.type) && !is_tf32;
}

Type result_type(const Problem& problem) {
  return problem.out_type.value_or(is_byte(problem.type) ? Type::i32 : problem.type);
}

FilterLayout filter_layout_of(const Problem& problem) {
  constexpr std::array kByLayout = {FilterLayout::kcrs, FilterLayout::krsc, FilterLayout::crsk};
  return problem.filter_layout.value_or(kByLayout.at(static_cast<size_t>(problem.layout)));
}

bool has_prologue(const Problem& problem) { return problem.in_affine || problem.in_act != Activation::none; }

bool has_zero_points(const Problem& problem) {
  return problem.x_zero || problem.w_zero != FilterZero::none || problem.y_zero;
}

bool is_forward_only(const Problem& problem) {
  return problem.type == Type::u8 || problem.w_type == Type::u8 || problem.out_type == Type::u8 ||
         has_zero_points(problem);
}

DimOrder layout_order(const Problem& problem, Role role) {
  constexpr DimOrder kOuterLast = {kChannel, kDepth, kHeight, kWidth, kOuter};
  constexpr DimOrder kTapsFirst = {kDepth, kHeight, kWidth, kChannel, kOuter};
  // Layout and FilterLayout both list their values in this order.
  constexpr std::array kOrders = {kChannelsFirst, kChannelsLast, kOuterLast, kTapsFirst};
  return kOrders.at(role == Role::w ? static_cast<size_t>(filter_layout_of(problem))
                                    : static_cast<size_t>(problem.layout));
}

std::vector<int> axis_order(const Problem& problem, Role role) {
  if (is_per_channel(role) || is_zero_point(role)) return {0};
  if (is_of_affine(role)) return {0, 1};
  const int rank = role == Role::w && problem.op == Op::shift ? 0 : static_cast<int>(problem.in.size());
  const int absent = kDims - kDepth - rank;
  std::vector<int> order;
  for (const int dim : layout_order(problem, role)) {
    if (dim < kDepth) order.push_back(dim);
    if (dim >= kDepth + absent) order.push_back(dim - absent);
  }
  return order;
}

std::vector<int64_t> given_strides(const Problem& problem, Role role) {
  if (role == Role::residual) {
    if (!problem.residual_strides.empty()) return problem.residual_strides;
    role = result_role(problem);
  }
  switch (role) {
    case Role::x: return problem.x_strides;
    case Role::w: return problem.w_strides;
    case Role::y: return problem.y_strides;
    default: return {};
  }
}

std::vector<int32_t> default_shifts(const Problem& problem) {
  const std::vector<Axis> axes = axes_of(problem);
  const int64_t rows = axes.at(0).window;
  const int64_t columns = axes.at(1).window;
  std::vector<int32_t> shifts;
  for (int64_t channel = 0; channel < problem.c.value_or(0); ++channel) {
    const int64_t position = channel % (rows * columns);
    shifts.push_back(static_cast<int32_t>(position / columns - rows / 2));
    shifts.push_back(static_cast<int32_t>(position % columns - columns / 2));
  }
  return shifts;
}

void validate_shifts(const Problem& problem, std::span<const int32_t> shifts) {
  if (problem.op != Op::shift)
    fail(Status::invalid_argument, "op=conv takes no shifts: leave them out, or set op=shift");
  const int64_t channels = problem.c.value_or(0);
  if (std::ssize(shifts) != 2 * channels) {
    fail(Status::invalid_argument, "shifts has ", shifts.size(), " values: give ", 2 * channels,
         ", a dh and a dw for each of the c=", channels, " channels");
  }
  const std::vector<Axis> axes = axes_of(problem);
  for (size_t index = 0; index < shifts.size(); ++index) {
    const int64_t reach = axes.at(index % 2).window / 2;
    if (std::abs(int64_t{shifts[index]}) <= reach) continue;
    fail(Status::invalid_argument, "the shift of channel ", index / 2,
         index % 2 == 0 ? " has dh=" : " has dw=", shifts[index], ", outside the window filter=", axes[0].window, 'x',
         axes[1].window, ": give ", -reach, " to ", reach, ", or a larger filter");
  }
}

}  // namespace clconv::core
