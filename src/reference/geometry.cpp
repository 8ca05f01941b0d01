#include "reference/geometry.hpp"

#include <algorithm>
#include <utility>

#include "base/arithmetic.hpp"
#include "base/text.hpp"
#include "reference/axis_walk.hpp"

namespace clconv::core {
namespace {

constexpr auto kX = static_cast<size_t>(Role::x);
constexpr auto kW = static_cast<size_t>(Role::w);
constexpr auto kY = static_cast<size_t>(Role::y);

/// The dimension of a Tensor that holds `axis` of a shape with `axes` of them.
size_t dim_of(size_t axis, size_t axes) {
  if (axes == 1) return kChannel;
  return axis <= kChannel ? axis : kDims - axes + axis;
}

}  // namespace

std::optional<Tensor> tensor_of(const Problem& problem, Role role) {
  const std::optional<TensorShape> shape = shape_of(problem, role);
  if (!shape) return std::nullopt;
  Tensor tensor;
  tensor.type = shape->type;
  tensor.role = role;
  tensor.align = problem.align;
  for (size_t axis = 0; axis < shape->sizes.size(); ++axis) {
    tensor.dims.at(dim_of(axis, shape->sizes.size())) = {.size = shape->sizes[axis], .stride = shape->strides[axis]};
  }
  return tensor;
}

std::array<Role, 2> operand_roles(const Problem& problem) {
  const Role result = result_role(problem);
  return {result == Role::w ? Role::y : Role::w, result == Role::x ? Role::y : Role::x};
}

Index index_at(const Tensor& tensor, int64_t position) {
  Index index{};
  for (int dim = kDims - 1; dim >= 0; --dim) {
    index[dim] = position % tensor.dims[dim].size;
    position /= tensor.dims[dim].size;
  }
  return index;
}

int64_t offset_of(const Tensor& tensor, const Index& index) {
  int64_t offset = 0;
  for (int dim = 0; dim < kDims; ++dim) offset += index[dim] * tensor.dims[dim].stride;
  return offset;
}

std::string element_name(const Problem& problem, Role role, const Index& index) {
  std::vector<int64_t> coordinates = shape_of(problem, role).value_or(TensorShape{}).sizes;
  for (size_t axis = 0; axis < coordinates.size(); ++axis)
    coordinates[axis] = index.at(dim_of(axis, coordinates.size()));
  return concat(name_of(role), '[', join(coordinates, ","), ']');
}

Geometry::Geometry(const Problem& problem, std::vector<int32_t> shifts)
    : problem_(problem),
      axes_(axes_of(problem)),
      shifts_(std::move(shifts)),
      result_(static_cast<size_t>(result_role(problem))) {
  if (problem.op == Op::shift && shifts_.empty()) shifts_ = default_shifts(problem);
  for (const Role role : kCallerRoles) {
    tensors_.at(static_cast<size_t>(role)) = tensor_of(problem, role).value_or(Tensor{});
  }
  x_positions_ = tensors_[kX].packed(kChannelsFirst);
  const auto [first, second] = operand_roles(problem);
  operands_ = {static_cast<size_t>(first), static_cast<size_t>(second)};
}

Index Geometry::shuffled(Index index) const {
  const int64_t side = problem_.pixel_shuffle;
  index[kHeight] = (index[kHeight] * side) + (index[kChannel] / side % side);
  index[kWidth] = (index[kWidth] * side) + (index[kChannel] % side);
  index[kChannel] /= side * side;
  return index;
}

Index Geometry::unshuffled(Index index) const {
  const int64_t side = problem_.pixel_shuffle;
  index[kChannel] = (((index[kChannel] * side) + (index[kHeight] % side)) * side) + (index[kWidth] % side);
  index[kHeight] /= side;
  index[kWidth] /= side;
  return index;
}

int64_t Geometry::channel_of(const Index& index) const { return (result_ == kY ? unshuffled(index) : index)[kChannel]; }

Offsets Geometry::offsets(const Meeting& meeting) const {
  const auto offset = [&](size_t of) {
    return offset_of(tensors_[of], of == kY ? shuffled(meeting[of]) : meeting[of]);
  };
  return {offset(operands_[0]), offset(operands_[1]), offset_of(x_positions_, meeting[kX])};
}

// The loop over channels, or over the batch for a weight gradient. Moves the operands' indices to its first step.
Nest::Loop Geometry::channel_loop(Meeting& meeting) const {
  // w's outer dimension holds all the channels of `whole`, and its second one a group of the channels of `grouped`.
  const auto [whole, grouped] = problem_.transposed ? std::pair(kX, kY) : std::pair(kY, kX);
  const int64_t whole_group = tensors_[kW].dims[kOuter].size / problem_.groups;
  const int64_t grouped_group = tensors_[kW].dims[kChannel].size;
  const auto stride = [&](size_t operand, int dim) { return tensors_[operands_[operand]].dims[dim].stride; };
  Index& w = meeting[kW];

  if (result_ == kW) {
    meeting[whole][kChannel] = w[kOuter];
    meeting[grouped][kChannel] = (w[kOuter] / whole_group * grouped_group) + w[kChannel];
    return {problem_.n, {stride(0, kOuter), stride(1, kOuter), x_positions_.dims[kOuter].stride}};
  }
  const int64_t channel = meeting[result_][kChannel];
  meeting[operands_[1]][kOuter] = meeting[result_][kOuter];
  if (result_ == whole) {
    w[kOuter] = channel;
    meeting[grouped][kChannel] = channel / whole_group * grouped_group;
    return {grouped_group, {stride(0, kChannel), stride(1, kChannel), x_positions_.dims[kChannel].stride}};
  }
  w[kChannel] = channel % grouped_group;
  w[kOuter] = meeting[whole][kChannel] = channel / grouped_group * whole_group;
  return {whole_group, {stride(0, kOuter), stride(1, kChannel), x_positions_.dims[kChannel].stride}};
}

// Completes `nest` with each run of this axis and of the later ones.
// NOLINTNEXTLINE(misc-no-recursion): once for each axis
void Geometry::visit_from_axis(size_t axis, Meeting meeting, Nest nest, const Visitor& visit) const {
  if (axis == axes_.size()) {
    nest.first = offsets(meeting);
    visit(nest);
    return;
  }
  const size_t dim = kDims - axes_.size() + axis;
  const auto visit_run = [&](const AxisRun& run) {
    const auto step = [&](size_t of) {
      return run.step[of] * tensors_[of].dims[dim].stride * (of == kY ? problem_.pixel_shuffle : 1);
    };
    for (const size_t of : operands_) meeting[of][dim] = run.first[of];
    nest.loops.at(axis + 1) = {run.count,
                               {step(operands_[0]), step(operands_[1]), run.step[kX] * x_positions_.dims[dim].stride}};
    visit_from_axis(axis + 1, meeting, nest, visit);
  };
  walk_axis(problem_, axes_[axis], meeting[result_][dim], std::ref(visit_run));
}

// The pixel of x that `output` reads in this channel, unless that is outside the image or there is no such output.
std::optional<Geometry::Pixel> Geometry::shift_source(int64_t channel, const Pixel& output) const {
  Pixel own{};
  Pixel shifted{};
  bool on_edge = false;
  bool inside = true;
  for (size_t axis = 0; axis < 2; ++axis) {
    const Axis& along = axes_[axis];
    if (output[axis] < 0 || output[axis] >= along.out) return std::nullopt;
    own[axis] = output[axis] * along.stride;
    shifted[axis] = own[axis] + shifts_[(2 * static_cast<size_t>(channel)) + axis];
    on_edge = on_edge || own[axis] < along.window / 2 || own[axis] >= along.in - (along.window / 2);
    inside = inside && shifted[axis] >= 0 && shifted[axis] < along.in;
  }
  if (problem_.edge == Edge::keep && on_edge) return own;
  return inside ? std::optional(shifted) : std::nullopt;
}

void Geometry::visit_shift_products(const Index& index, const Visitor& visit) const {
  // The products that involve the pixel of x that `output` reads in `channel`, with one loop over the batch or over K.
  const auto visit_pixel = [&](int64_t channel, const Pixel& output) {
    const std::optional<Pixel> source = shift_source(channel, output);
    if (!source || (result_ == kX && *source != Pixel{index[kHeight], index[kWidth]})) return;
    Meeting meeting = {Index{0, 0, 0, (*source)[0], (*source)[1]}, Index{}, Index{0, 0, 0, output[0], output[1]}};
    meeting[result_] = index;
    Nest nest;
    const Nest::Loop loop = channel_loop(meeting);
    if (result_ == kY) {
      meeting[kX][kChannel] = meeting[kW][kChannel] = channel;
    } else {
      nest.loops[0] = loop;
    }
    nest.first = offsets(meeting);
    visit(nest);
  };

  const int64_t channel = index[kChannel];
  if (result_ == kY) {
    for (int64_t c = 0; c < tensors_[kX].dims[kChannel].size; ++c) visit_pixel(c, {index[kHeight], index[kWidth]});
  } else if (result_ == kW) {
    for (int64_t p = 0; p < axes_[0].out; ++p) {
      for (int64_t q = 0; q < axes_[1].out; ++q) visit_pixel(channel, {p, q});
    }
  } else {
    // Only two outputs can read this pixel: the one on top of it, and the one that the shift leads from.
    const auto shift = static_cast<size_t>(2 * channel);
    const Pixel own = {index[kHeight] / axes_[0].stride, index[kWidth] / axes_[1].stride};
    const Pixel shifted = {(index[kHeight] - shifts_[shift]) / axes_[0].stride,
                           (index[kWidth] - shifts_[shift + 1]) / axes_[1].stride};
    visit_pixel(channel, own);
    if (shifted != own) visit_pixel(channel, shifted);
  }
}

void Geometry::visit_products(const Index& index, const Visitor& visit) const {
  if (problem_.op == Op::shift) {
    visit_shift_products(index, visit);
    return;
  }
  Meeting meeting{};
  meeting[result_] = result_ == kY ? unshuffled(index) : index;
  const Nest::Loop channels = channel_loop(meeting);
  // Of the channels of a shuffled dy, only those that share a place in the blocks of pixels are evenly spaced.
  const int64_t places = result_ == kX ? problem_.pixel_shuffle * problem_.pixel_shuffle : 1;
  for (int64_t place = 0; place < std::min(places, channels.count); ++place) {
    Nest nest;
    nest.loops[0] = channels;
    nest.loops[0].count = ceil_div(channels.count - place, places);
    nest.loops[0].step[0] *= places;
    visit_from_axis(0, meeting, nest, visit);
    ++meeting[kW][kOuter];
    ++meeting[kY][kChannel];
  }
}

Nest Geometry::bias_gradient_terms(int64_t channel) const {
  const Tensor& y = tensors_[kY];
  const auto along = [&](int dim, int64_t step) {
    return Nest::Loop{y.dims[dim].size / step, {y.dims[dim].stride * step}};
  };
  const int64_t side = problem_.pixel_shuffle;
  return {{offset_of(y, shuffled({0, channel}))},
          {along(kOuter, 1), along(kDepth, 1), along(kHeight, side), along(kWidth, side)}};
}

int64_t Geometry::terms(const Index& index) const {
  int64_t count = 0;
  visit_products(index, [&](const Nest& nest) { count += nest.count(); });
  return count;
}

}  // namespace clconv::core
