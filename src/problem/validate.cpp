// Each check may rely on those before it: the ranges come first, so that no later product overflows.
#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "problem/keys.hpp"
#include "problem/shapes.hpp"
#include "problem/words.hpp"

namespace clconv::core {
namespace {

// Kernels keep coordinates, and sums of two of them, in 32 bits.
constexpr int64_t kMaxExtent = (int64_t{1} << 30) - 1;
constexpr int64_t kMaxCount = (int64_t{1} << 31) - 1;
constexpr int64_t kMaxElements = int64_t{1} << 48;

std::string word(const Problem& problem, Field field) { return key_for(field).word(problem); }

/// The words of those fields that are set.
std::string words(const Problem& problem, std::initializer_list<Field> fields) {
  std::vector<std::string> set;
  for (const Field field : fields) {
    if (!key_for(field).is_default(problem)) set.push_back(word(problem, field));
  }
  return join(set, " ");
}

bool differs_from(const Problem& problem, Field field, int64_t neutral) {
  return std::ranges::any_of(get_field(problem, field), [&](int64_t value) { return value != neutral; });
}

/// The product of positive factors, or more than kMaxElements if it is that large.
int64_t capped_product(int64_t left, int64_t right) {
  return left > kMaxElements / right ? kMaxElements + 1 : left * right;
}

void check_present(const Problem& problem) {
  if (!problem.c) reject_problem("c is missing: give the number of input channels, such as c=64");
  if (!problem.k) reject_problem("k is missing: give the number of output channels, such as k=64");
  if (problem.in.empty()) reject_problem("in is missing: give the input's size, such as in=56x56");
  if (problem.filter.empty()) reject_problem("filter is missing: give its size, such as filter=3x3");
  if (problem.in.size() > kDims - kDepth) reject_problem(word(problem, Field::in), " has too many axes: give 1 to 3");
  for (const Field field : {Field::filter, Field::stride, Field::dilation, Field::upsample, Field::pad, Field::pad_end,
                            Field::output_pad, Field::nearest}) {
    const size_t count = get_field(problem, field).size();
    if (count <= 1 || count == problem.in.size()) continue;
    reject_problem(word(problem, field), " has ", count, " axes but ", word(problem, Field::in), " has ",
                   problem.in.size(), ": give a value for each axis, or one for all");
  }
}

void check_ranges(const Problem& problem) {
  const auto check = [&](std::initializer_list<Field> fields, int64_t least, int64_t most) {
    for (const Field field : fields) {
      for (const int64_t value : get_field(problem, field)) {
        if (value >= least && value <= most) continue;
        reject_problem(word(problem, field), " is out of range: give ", least, " to ", most);
      }
    }
  };
  check({Field::n}, 0, kMaxCount);
  check({Field::c, Field::k, Field::groups, Field::in, Field::filter, Field::stride, Field::dilation, Field::upsample,
         Field::nearest, Field::pixel_shuffle, Field::align},
        1, kMaxExtent);
  check({Field::pad, Field::pad_end}, -kMaxExtent, kMaxExtent);
  check({Field::output_pad}, 0, kMaxExtent);
  check({Field::x_strides, Field::w_strides, Field::y_strides, Field::residual_strides}, 0, kMaxElements);
  check({Field::workspace_limit}, 0, std::numeric_limits<int64_t>::max());
  check({Field::work_groups}, 1, kMaxCount);
  if (!std::has_single_bit(static_cast<uint64_t>(problem.align))) {
    reject_problem(word(problem, Field::align), " is not a power of two: give one, such as 4 or 16");
  }
}

/// Refuses `field` unless it has its neutral value, since it does not go with `other`.
void check_neutral(const Problem& problem, Field field, int64_t neutral, Field other, std::string_view remedy = "") {
  if (!differs_from(problem, field, neutral)) return;
  reject_problem(word(problem, field), " does not go with ", word(problem, other), ": leave it out", remedy);
}

void check_shift(const Problem& problem) {
  if (problem.in.size() != 2) reject_problem("op=shift is 2D, but ", word(problem, Field::in), " is not: give in=HxW");
  if (std::ranges::any_of(problem.filter, [](int64_t size) { return size % 2 == 0; })) {
    reject_problem("the window of op=shift needs a centre, but ", word(problem, Field::filter),
                   " has none: give odd sizes");
  }
  for (const Field field : {Field::pad, Field::pad_end, Field::transposed}) check_neutral(problem, field, 0, Field::op);
  for (const Field field : {Field::dilation, Field::upsample, Field::groups})
    check_neutral(problem, field, 1, Field::op);
}

/// The keys that stand for a neighbouring operator are those of an ordinary layer.
void check_neighbours(const Problem& problem) {
  for (const Field kind : {Field::op, Field::transposed}) {
    if (!differs_from(problem, kind, 0)) continue;
    check_neutral(problem, Field::pad_mode, 0, kind);
    for (const Field field : {Field::nearest, Field::pixel_shuffle}) check_neutral(problem, field, 1, kind);
  }
  if (differs_from(problem, Field::upsample, 1)) {
    check_neutral(problem, Field::pad_mode, 0, Field::upsample,
                  ", since an input with zeros put in is padded with zeros");
    check_neutral(problem, Field::nearest, 1, Field::upsample,
                  ", since an element is either repeated or followed by zeros");
  }
  const int64_t shuffle = problem.pixel_shuffle;
  if (shuffle > 1 && problem.in.size() != 2) {
    reject_problem(word(problem, Field::pixel_shuffle), " is 2D, but ", word(problem, Field::in),
                   " is not: give in=HxW");
  }
  if (problem.k.value_or(0) % (shuffle * shuffle) != 0) {
    reject_problem(word(problem, Field::pixel_shuffle), " turns ", shuffle * shuffle,
                   " channels into one, which does not divide ", word(problem, Field::k),
                   ": k counts the channels before the shuffle");
  }
}

void check_operation(const Problem& problem) {
  if (problem.op == Op::shift) {
    check_shift(problem);
  } else {
    check_neutral(problem, Field::edge, 0, Field::op, ", or set op=shift");
  }
  if (problem.transposed) {
    check_neutral(problem, Field::upsample, 1, Field::transposed, ", and upsample with the stride");
  } else {
    check_neutral(problem, Field::output_pad, 0, Field::transposed, ", or set transposed=1");
  }
  if (problem.pass == Pass::bwd_weights) {
    check_neutral(problem, Field::constant_w, 0, Field::pass, ", since that pass writes w");
  }
  for (const Field field : {Field::c, Field::k}) {
    if (get_field(problem, field).at(0) % problem.groups == 0) continue;
    reject_problem(word(problem, Field::groups), " does not divide ", word(problem, field),
                   ": c and k are totals over all groups, so make both multiples of groups");
  }
}

void check_quantisation(const Problem& problem) {
  const Type w_type = problem.w_type.value_or(problem.type), result = result_type(problem);
  if (w_type != problem.type && !(is_byte(w_type) && is_byte(problem.type))) {
    reject_problem(word(problem, Field::w_type), " does not go with ", word(problem, Field::type),
                   ": only i8 and u8 can be mixed");
  }
  if (!is_byte(problem.type)) {
    for (const Field field : {Field::x_zero, Field::w_zero, Field::y_zero})
      check_neutral(problem, field, 0, Field::type, ", or set type to u8 or i8");
  }
  if (problem.y_zero && !is_byte(result)) {
    reject_problem("y_zero=1 does not go with a result of ", name_of(result),
                   ": leave it out, or set out_type to u8 or i8");
  }
  if (is_forward_only(problem) && problem.pass.value_or(Pass::fwd) != Pass::fwd) {
    reject_problem(
        words(problem, {Field::type, Field::w_type, Field::out_type, Field::x_zero, Field::w_zero, Field::y_zero}),
        " does not go with ", word(problem, Field::pass), ": u8 and zero points are only for pass=fwd");
  }
}

void check_types(const Problem& problem) {
  if (problem.type == Type::i32) reject_problem("type=i32 is only for results: use f32, f16, bf16, i8 or u8");
  const Type result = result_type(problem);
  if (!is_byte(problem.type) && result != problem.type && result != Type::f32) {
    reject_problem("out_type=", name_of(result), " does not go with type=", name_of(problem.type), ": use f32",
                   problem.type == Type::f32 ? "" : concat(" or ", name_of(problem.type)));
  }
  const bool exact_gradient = problem.pass == Pass::bwd_weights && result == Type::i32;
  if (problem.bias && is_integer(problem.bias_type) && !(exact_gradient && problem.bias_type == Type::i32)) {
    reject_problem(word(problem, Field::bias_type),
                   " does not apply: use f32, f16 or bf16; i32 is for the bias gradient beside an i32 weight gradient");
  }
}

void check_clip(const Problem& problem, Activation Problem::* act, std::string_view name) {
  const auto [kind, ends] = nonlinearity_of(problem, act);
  if (kind != Activation::clip || ends[0] <= ends[1]) return;
  reject_problem(name, "=clip has its lower end ", name, "_param=", ends[0], " above its upper end ", name,
                 "_param2=", ends[1], ": swap them");
}

/// One that was ignored would pass for a softplus with a beta or a relu with a ceiling. Only act_param may stand beside
/// any activation up to tanh, as programs rely on that.
void check_parameters(const Problem& problem) {
  for (const RealKey& key : kRealKeys) {
    const Activation act = problem.*key.act;
    if (!(problem.*key.member) || key.index < parameter_count(act)) continue;
    if (key.member == &Problem::act_param && act <= Activation::tanh) continue;
    reject_problem(key.name, '=', key.get(problem), " does not go with ",
                   word(problem, key.act == &Problem::act ? Field::act : Field::in_act), ": it is ",
                   key.index == 0 ? "leaky_relu's slope, elu's alpha or clip's lower end" : "clip's upper end",
                   ", so leave it out");
  }
}

void check_prologue(const Problem& problem) {
  for (const Field field : {Field::in_affine, Field::in_act}) {
    if (is_integer(problem.type)) check_neutral(problem, field, 0, Field::type, ", or use f32, f16 or bf16");
    if (problem.pass == Pass::bwd_data)
      check_neutral(problem, field, 0, Field::pass, ", since that pass does not read x");
  }
  if (problem.in_act == Activation::prelu) {
    reject_problem("in_act=prelu has no slopes to read: use in_act=leaky_relu, with its slope in in_act_param");
  }
  check_clip(problem, &Problem::in_act, "in_act");
}

void check_epilogue(const Problem& problem) {
  if (problem.pass == Pass::bwd_weights) {
    for (const Field field : {Field::scales, Field::residual, Field::act})
      check_neutral(problem, field, 0, Field::pass);
  } else if (result_type(problem) == Type::i32) {
    const std::string epilogue = words(problem, {Field::bias, Field::scales, Field::residual, Field::act});
    if (!epilogue.empty()) {
      reject_problem(epilogue, " does not go with an exact i32 result: set out_type to f32, f16, bf16, i8 or u8");
    }
  }
  check_clip(problem, &Problem::act, "act");
  if (problem.residual == Residual::none && !problem.residual_strides.empty()) {
    reject_problem(word(problem, Field::residual_strides), " has no residual to describe: set residual=pre or post");
  }
}

/// A padding takes each element of the image at most once, unless it replicates the last.
void check_pad_mode(const Problem& problem, const Axis& axis, std::string_view name) {
  const int64_t widest = std::max(axis.pad, axis.pad_end);
  const int64_t most = axis.repeated() - (problem.pad_mode == PadMode::reflect ? 1 : 0);
  const auto given = [&] { return words(problem, {Field::pad_mode, Field::pad, Field::pad_end}); };
  if ((problem.pad_mode == PadMode::reflect || problem.pad_mode == PadMode::circular) && widest > most) {
    reject_problem(given(), " is wider than the image, whose ", name, " is ", axis.repeated(), ": pad by at most ",
                   most);
  }
  if (problem.pad_mode == PadMode::circular && widest > 0 && std::min(axis.pad, axis.pad_end) < 0) {
    reject_problem(given(), " wraps around to an end of the ", name,
                   " that it crops: crop x with a view, or do not crop");
  }
}

void check_axis(const Problem& problem, const Axis& axis, std::string_view name) {
  const int64_t reach = axis.reach();
  const int64_t image = problem.transposed ? axis.out : axis.repeated() * axis.upsample;
  const int64_t padded = image + axis.pad + axis.pad_end;
  const auto geometry = [&] {
    return words(problem, {Field::in, Field::filter, Field::stride, Field::dilation, Field::upsample, Field::pad,
                           Field::pad_end, Field::output_pad, Field::nearest, Field::pixel_shuffle});
  };
  const int64_t shuffled = std::clamp<int64_t>(axis.out, 0, kMaxExtent) * problem.pixel_shuffle;
  if (const int64_t extent = std::max({axis.filter * axis.dilation, image, padded, -axis.pad_end, shuffled});
      extent > kMaxExtent) {
    reject_problem(geometry(), " spans ", extent, " elements in ", name, ", and the limit is ", kMaxExtent,
                   ": split the work into smaller pieces");
  }
  check_pad_mode(problem, axis, name);
  if (axis.out >= 1) return;
  if (problem.transposed) {
    reject_problem(geometry(), " leaves a transposed output of ", name, ' ', axis.out, ": use less padding");
  }
  reject_problem(geometry(), " has no output: the filter spans ", reach, " in ", name, " but the padded input only ",
                 padded, "; use a smaller filter or dilation, a larger input or more padding");
}

void check_geometry(const Problem& problem) {
  constexpr std::array<std::string_view, 3> kAxisNames = {"depth", "height", "width"};
  const std::vector<Axis> axes = axes_of(problem);
  int64_t reduction = std::max(problem.c.value_or(1), problem.k.value_or(1));
  for (size_t index = 0; index < axes.size(); ++index) {
    check_axis(problem, axes[index], kAxisNames[kAxisNames.size() - axes.size() + index]);
    reduction = capped_product(reduction, axes[index].filter);
  }
  if (reduction > kMaxExtent) {
    reject_problem(words(problem, {Field::c, Field::k, Field::filter}), " has more than ", kMaxExtent,
                   " taps times channels: use a smaller filter or fewer channels");
  }
}

/// Whether each axis steps over everything that the faster ones cover.
bool is_nested(const std::vector<int64_t>& sizes, const std::vector<int64_t>& strides) {
  std::vector<std::pair<int64_t, int64_t>> by_stride;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] == 0) return true;
    if (sizes[axis] > 1) by_stride.emplace_back(strides[axis], sizes[axis]);
  }
  std::ranges::sort(by_stride);
  int64_t last = 0;
  for (const auto& [stride, size] : by_stride) {
    if (stride <= last) return false;
    last += (size - 1) * stride;
  }
  return true;
}

void check_tensor(const Problem& problem, Role role, Field strides_field) {
  const std::vector<int64_t> sizes = sizes_of(problem, role);
  int64_t elements = 1;
  for (const int64_t size : sizes) elements = capped_product(elements, std::max<int64_t>(size, 1));
  if (elements > kMaxElements) {
    reject_problem(name_of(role), " would be ", join(sizes, "x"), ", over the limit of 2^48 elements: make ",
                   words(problem, {Field::n, Field::c, Field::k, Field::in}), " smaller");
  }

  const std::vector<int64_t> strides = get_field(problem, strides_field);
  if (strides.empty()) return;
  const std::string given = word(problem, strides_field);
  if (strides.size() != sizes.size()) {
    reject_problem(given, " has ", strides.size(), " values: give ", sizes.size(), ", one for each axis of ",
                   name_of(role), ", which is ", join(sizes, "x"));
  }
  int64_t last = 0;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] > 1) last += capped_product(strides[axis], sizes[axis] - 1);
  }
  if (last >= kMaxElements) reject_problem(given, " spans more than 2^48 elements: use smaller strides");
  if (role == result_role(problem) && !is_nested(sizes, strides)) {
    reject_problem(given, " makes the axes of the ", join(sizes, "x"),
                   " result overlap: each stride must step over all that the smaller ones cover");
  }
}

}  // namespace

void validate(const Problem& problem) {
  check_present(problem);
  check_ranges(problem);
  check_operation(problem);
  check_neighbours(problem);
  check_types(problem);
  check_quantisation(problem);
  check_prologue(problem);
  check_epilogue(problem);
  check_parameters(problem);
  check_geometry(problem);
  check_tensor(problem, Role::x, Field::x_strides);
  check_tensor(problem, Role::w, Field::w_strides);
  check_tensor(problem, Role::y, Field::y_strides);
  check_tensor(problem, Role::residual, Field::residual_strides);
}

}  // namespace clconv::core
