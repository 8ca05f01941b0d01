#include "support/random_problem.hpp"

#include <algorithm>
#include <numeric>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "problem/shapes.hpp"
#include "reference/dice.hpp"

namespace clconv::test {
namespace {

using core::Dice;
using core::Pass;
using core::Problem;
using core::Role;
using core::Type;

constexpr double kMostProducts = 4e7;

void choose_convolution(Dice& dice, Problem& problem) {
  const size_t rank = problem.in.size();
  if (dice.one_in(2)) {
    // The usual layers, which have kernels of their own.
    problem.filter = {dice.among<int64_t>({1, 3, 3, 5, 7})};
    problem.pad = {problem.filter[0] / 2};
    problem.stride = {dice.among<int64_t>({1, 1, 2})};
  } else {
    problem.filter = dice.per_axis(rank, 1, rank == 1 ? 12 : 5);
    problem.pad = dice.per_axis(rank, -1, 3);
    if (dice.one_in(2)) problem.pad_end = dice.per_axis(rank, -1, 3);
    if (dice.one_in(2)) problem.stride = dice.per_axis(rank, 1, 3);
    if (dice.one_in(3)) problem.dilation = dice.per_axis(rank, 1, 3);
    if (dice.one_in(6)) problem.upsample = dice.per_axis(rank, 1, 3);
  }
  problem.transposed = problem.upsample.empty() && dice.one_in(6);
  if (problem.transposed) problem.output_pad = dice.per_axis(rank, 0, 1);
}

void choose_geometry(Dice& dice, Problem& problem) {
  const auto rank = dice.among<size_t>({1, 2, 2, 2, 2, 3});
  problem.n = dice.among<int64_t>({1, 1, 2, 3, 5, 8});
  problem.in = dice.per_axis(rank, 1, std::array{200, 30, 9}.at(rank - 1));
  if (rank == 2 && dice.one_in(10)) {
    problem.op = core::Op::shift;
    problem.edge = dice.up_to(core::Edge::keep);
    problem.filter = {dice.among<int64_t>({1, 3, 5}), dice.among<int64_t>({3, 5})};
    problem.stride = dice.per_axis(rank, 1, 2);
  } else {
    choose_convolution(dice, problem);
  }
}

/// Those of an ordinary layer. A padding may be too wide for its mode, and is then drawn again.
void choose_neighbours(Dice& dice, Problem& problem) {
  if (problem.op != core::Op::conv || problem.transposed) return;
  if (problem.upsample.empty()) {
    problem.pad_mode = dice.up_to(core::PadMode::circular);
    if (dice.one_in(3)) problem.nearest = dice.one_in(2) ? core::PerAxis{2} : dice.per_axis(problem.in.size(), 1, 3);
  }
  if (problem.in.size() != 2 || !dice.one_in(3)) return;
  problem.pixel_shuffle = dice.among<int64_t>({2, 2, 3, 4});
  const int64_t block = problem.pixel_shuffle * problem.pixel_shuffle;
  problem.k = core::round_up(problem.k.value_or(1), std::lcm(block, problem.groups));
}

/// Any activation, often with parameters that are not its defaults.
void choose_activation(Dice& dice, Problem& problem, core::Activation Problem::* act) {
  problem.*act = dice.up_to(core::Activation::clip);
  if (act == &Problem::in_act && problem.in_act == core::Activation::prelu) problem.in_act = core::Activation::relu;
  for (const core::RealKey& key : core::kRealKeys) {
    if (key.act != act || key.index >= core::parameter_count(problem.*act) || dice.one_in(4)) continue;
    key.set(problem, key.index == 0 ? dice.among({-1.5F, 0.2F, 0.25F}) : dice.among({0.7F, 6.0F}));
  }
}

void choose_prologue(Dice& dice, Problem& problem) {
  problem.in_affine = !dice.one_in(3);
  if (!dice.one_in(4)) choose_activation(dice, problem, &Problem::in_act);
}

void choose_quantisation(Dice& dice, Problem& problem) {
  problem.type = dice.among({Type::u8, Type::u8, Type::i8});
  if (!dice.one_in(3)) problem.w_type = dice.among({Type::i8, Type::i8, Type::u8});
  if (problem.out_type == Type::i8) problem.out_type = dice.among({Type::u8, Type::u8, Type::i8});
  problem.x_zero = !dice.one_in(4);
  problem.w_zero = dice.up_to(core::FilterZero::channel);
  problem.y_zero = core::is_byte(core::result_type(problem)) && !dice.one_in(4);
}

/// Each group's channels are a multiple of `unit`, unless the layer is depthwise.
void choose_channels(Dice& dice, Problem& problem, int64_t unit, int64_t most) {
  const bool groupable = problem.op == core::Op::conv;
  if (groupable && dice.one_in(8)) {
    problem.c = problem.groups = unit * dice.between(1, most / unit);
    problem.k = problem.groups * dice.among<int64_t>({1, 1, 2});
    return;
  }
  if (groupable && dice.one_in(5)) problem.groups = dice.between(2, 4);
  const int64_t units = std::max<int64_t>(most / unit / problem.groups, 1);
  problem.c = problem.groups * unit * dice.between(1, units);
  problem.k = problem.groups * unit * dice.between(1, units);
}

void choose_result(Dice& dice, Problem& problem) {
  if (problem.type == Type::i8) {
    problem.out_type = dice.among({Type::i32, Type::i32, Type::i8, Type::i8, Type::f32, Type::f16, Type::bf16});
  } else if (dice.one_in(4)) {
    problem.out_type = Type::f32;
  }
  problem.dynamic = dice.one_in(5);
  if (dice.one_in(8)) problem.workspace_limit = dice.among<int64_t>({0, 50000});
  if (dice.one_in(8)) problem.work_groups = dice.between(1, 300);
  if (problem.pass == Pass::bwd_weights) problem.deterministic = !dice.one_in(3);
  if (problem.out_type == Type::i32 || dice.one_in(3)) return;

  problem.bias = dice.one_in(2);
  if (problem.bias) problem.bias_type = dice.up_to(Type::bf16);
  if (problem.pass == Pass::bwd_weights) return;
  problem.scales = dice.one_in(4);
  problem.residual = dice.up_to(core::Residual::post);
  choose_activation(dice, problem, &Problem::act);
}

/// The layout's strides, widened by gaps of a few `unit`s.
std::vector<int64_t> strides_with_gaps(Dice& dice, const Problem& problem, Role role, int64_t unit) {
  const std::vector<int64_t> sizes = core::shape_of(problem, role).value_or(core::TensorShape{}).sizes;
  std::vector<int> fastest_first = core::axis_order(problem, role == Role::residual ? result_role(problem) : role);
  std::ranges::reverse(fastest_first);
  std::vector<int64_t> strides(sizes.size());
  int64_t stride = unit == 1 && dice.one_in(4) ? 2 : 1;
  for (const int axis : fastest_first) {
    strides[axis] = stride;
    stride = (stride * sizes[axis]) + (unit * dice.between(0, 2));
  }
  return strides;
}

void choose_views(Dice& dice, Problem& problem, int64_t unit) {
  if (!dice.one_in(4)) return;
  if (dice.one_in(2)) problem.x_strides = strides_with_gaps(dice, problem, Role::x, unit);
  if (dice.one_in(3)) problem.w_strides = strides_with_gaps(dice, problem, Role::w, unit);
  if (dice.one_in(2)) problem.y_strides = strides_with_gaps(dice, problem, Role::y, unit);
  if (problem.residual != core::Residual::none && dice.one_in(2)) {
    problem.residual_strides = strides_with_gaps(dice, problem, Role::residual, unit);
  }
}

bool is_valid_and_small(const Problem& problem) {
  try {
    core::validate(problem);
  } catch (const core::Error&) {
    return false;
  }
  double products = core::product(problem.n, problem.c.value_or(1), problem.k.value_or(1) / problem.groups);
  for (const core::Axis& axis : axes_of(problem)) products *= core::product(std::max(axis.in, axis.out), axis.filter);
  return products <= kMostProducts;
}

/// Draws shapes until one has an output and is small.
Problem complete(Dice& dice, const Problem& start, int64_t unit, int64_t most_channels) {
  const bool is_fused = dice.one_in(2);
  while (true) {
    Problem problem = start;
    choose_geometry(dice, problem);
    choose_channels(dice, problem, unit, most_channels);
    if (is_fused) choose_neighbours(dice, problem);
    if (!is_valid_and_small(problem)) continue;
    problem.pass = dice.up_to(Pass::bwd_weights);
    const bool is_quantised = problem.type == Type::i8 && dice.one_in(2);
    if (is_quantised) problem.pass = Pass::fwd;
    choose_result(dice, problem);
    if (is_quantised) choose_quantisation(dice, problem);
    if (is_fused && !core::is_byte(problem.type) && problem.pass != Pass::bwd_data && dice.one_in(2))
      choose_prologue(dice, problem);
    choose_views(dice, problem, unit);
    problem.constant_w = problem.pass != Pass::bwd_weights && dice.one_in(4);
    return problem;
  }
}

}  // namespace

Problem random_problem(uint64_t seed) {
  Dice dice(seed);
  Problem problem;
  problem.type = dice.among({Type::f32, Type::f32, Type::f32, Type::f16, Type::bf16, Type::i8});
  problem.layout = dice.up_to(core::Layout::chwn);
  if (dice.one_in(3)) problem.filter_layout = dice.up_to(core::FilterLayout::rsck);
  if (dice.one_in(4)) problem.align = dice.among<int64_t>({1, 4, 8, 64});
  if (dice.one_in(4)) problem.math = dice.up_to(core::Math::bf16x3);
  const auto unit = dice.among<int64_t>({1, 1, 4});
  return complete(dice, problem, unit, dice.among<int64_t>({4, 24, 72}));
}

Problem random_matrix_problem(uint64_t seed, core::Layout layout) {
  Dice dice(seed);
  Problem problem;
  problem.type = dice.among({Type::f16, Type::f16, Type::f16, Type::bf16, Type::bf16, Type::i8, Type::f32});
  if (problem.type == Type::f32) problem.math = core::Math::tf32;
  problem.layout = layout;
  const auto unit = dice.among<int64_t>({problem.type == Type::i8 ? 16 : 8, 32, 64});
  return complete(dice, problem, unit, dice.among<int64_t>({64, 192, 320}));
}

}  // namespace clconv::test
