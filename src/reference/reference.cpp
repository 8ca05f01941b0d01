#include "reference/reference.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "reference/convert.hpp"

namespace clconv::core {
namespace {

constexpr double kStepError = 0x1p-23;        // of one f32 operation, doubled to allow for another order of them
constexpr double kActivationError = 0x1p-19;  // of a smooth activation in f32, relative to 1 + |argument|
constexpr double kSteepestSlope = 1.13;       // of the smooth activations that have no case below: that of gelu

/// Small multiples of its inverse are summed as exactly as integers.
constexpr float kExactFractions = 8;

/// Calls `add` with the offsets of each product.
template <typename Add>
void for_each_product(Nest nest, const Add& add) {
  std::ranges::sort(nest.loops, {}, &Nest::Loop::count);  // the longest loop goes innermost
  const auto& [first, second, third, inner] = nest.loops;
  const auto after = [](const Offsets& start, const Nest::Loop& loop, int64_t steps) {
    return Offsets{start[0] + (steps * loop.step[0]), start[1] + (steps * loop.step[1]),
                   start[2] + (steps * loop.step[2])};
  };
  for (int64_t i = 0; i < first.count; ++i) {
    for (int64_t j = 0; j < second.count; ++j) {
      for (int64_t k = 0; k < third.count; ++k) {
        const Offsets start = after(after(after(nest.first, first, i), second, j), third, k);
        for (int64_t step = 0; step < inner.count; ++step) add(after(start, inner, step));
      }
    }
  }
}

/// Adds what `term_at` makes of the offsets of each product.
template <typename Term>
void add_terms(const Nest& nest, const Term& term_at, Sum& sum) {
  double value = 0;
  double magnitude = 0;
  for_each_product(nest, [&](const Offsets& at) {
    const double term = term_at(at);
    value += term;
    magnitude += std::abs(term);
  });
  sum.value += value;
  sum.magnitude += magnitude;
  sum.terms += nest.count();
}

double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }

double activate(Activation act, double x, double slope, double upper_end) {
  switch (act) {
    case Activation::none: break;
    case Activation::relu: return std::max(x, 0.0);
    case Activation::relu6: return std::clamp(x, 0.0, 6.0);
    case Activation::leaky_relu:
    case Activation::prelu: return x < 0 ? slope * x : x;
    case Activation::gelu: return x / 2 * std::erfc(-x / std::numbers::sqrt2);
    case Activation::gelu_tanh:
      return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + (0.044715 * x * x * x))));
    case Activation::silu: return x / (1 + std::exp(-x));
    case Activation::sigmoid: return 1 / (1 + std::exp(-x));
    case Activation::tanh: return std::tanh(x);
    case Activation::hardswish: return x * std::clamp(x + 3, 0.0, 6.0) / 6;
    case Activation::hardsigmoid: return std::clamp(x + 3, 0.0, 6.0) / 6;
    case Activation::mish: return x * std::tanh(softplus(x));
    case Activation::softplus: return softplus(x);
    case Activation::elu: return x < 0 ? slope * std::expm1(x) : x;
    case Activation::clip: return std::clamp(x, slope, upper_end);
  }
  return x;
}

double steepest_slope(const Nonlinearity& function) {
  switch (function.kind) {
    case Activation::none:
    case Activation::relu:
    case Activation::relu6:
    case Activation::clip: return 1;
    case Activation::leaky_relu:
    case Activation::prelu:
    case Activation::elu: return std::max(std::abs(function.params[0]), 1.0F);
    case Activation::hardswish: return 1.5;
    default: return kSteepestSlope;
  }
}

/// Follows a value through the epilogue or the prologue, along with the error that f32 arithmetic could gather on the
/// way.
class Trace {
 public:
  explicit Trace(const Sum& sum) : expected_{.value = sum.value, .sum = sum} { rounding(sum.value); }

  void multiply(double factor) {
    expected_.epilogue_exact = expected_.epilogue_exact && is_f32(factor);
    amplify(std::abs(factor));
    rounding(expected_.value *= factor);
  }

  void add(double term) {
    rounding(term);
    rounding(expected_.value += term);
  }

  void apply(const Nonlinearity& function) {
    const Activation act = function.kind;
    const double argument = expected_.value, slope = function.params[0];
    amplify(steepest_slope(function));
    if (act > Activation::prelu && act != Activation::clip) {
      const double size = act == Activation::elu ? std::abs(slope) : 1 + std::abs(argument);
      expected_.epilogue_error += kActivationError * size;
      expected_.epilogue_exact = false;
    }
    rounding(expected_.value = activate(act, argument, slope, function.params[1]));
  }

  const Expected& expected() const { return expected_; }

 private:
  static bool is_f32(double value) { return static_cast<float>(value) == value; }

  void amplify(double factor) {
    expected_.gain *= factor;
    expected_.epilogue_error *= factor;
  }

  void rounding(double value) {
    expected_.epilogue_error += kStepError * std::abs(value);
    expected_.epilogue_exact = expected_.epilogue_exact && is_f32(value);
  }

  Expected expected_;
};

}  // namespace

Reference::Reference(const Problem& problem, const Inputs& inputs)
    : problem_(problem), geometry_(problem, inputs.shifts), inputs_(&inputs) {
  if (!has_prologue(problem) || inputs[Role::x].stored.empty()) return;
  const int64_t elements = geometry_.tensor(Role::x).elements();
  for (int64_t position = 0; position < elements; ++position) changed_x_.push_back(change(position));
}

// A device's f32 value lies within the trace's error, and rounding keeps order. So for a 16-bit type there is no doubt
// at all, unless that range happens to hold the midpoint of two neighbours.
Reference::Changed Reference::change(int64_t position) const {
  const Index index = index_at(geometry_.tensor(Role::x), position);
  Trace trace({.value = input(Role::x, index)});
  if (problem_.in_affine) {
    trace.multiply(input(Role::in_scales, index));
    trace.add(input(Role::in_shifts, index));
  }
  trace.apply(nonlinearity_of(problem_, &Problem::in_act));
  const Expected& expected = trace.expected();
  const auto rounded = [&](double error) {
    return static_cast<float>(round_to(problem_.type, expected.value + error));
  };
  const float value = rounded(0);
  if (expected.epilogue_exact || !std::isfinite(value)) return {value, 0};
  return {value, std::max(rounded(expected.epilogue_error) - value, value - rounded(-expected.epilogue_error))};
}

double Reference::input(Role role, const Index& index) const {
  return (*inputs_)[role].at(offset_of(geometry_.tensor(role), index));
}

Sum Reference::sum(Role role, const Index& index) const {
  const Inputs& inputs = *inputs_;
  Sum sum;
  if (role == Role::bias) {
    add_terms(
        geometry_.bias_gradient_terms(index[kChannel]), [&](const Offsets& at) { return inputs[Role::y].at(at[0]); },
        sum);
    return sum;
  }

  const std::array roles = operand_roles(problem_);
  const Values &first = inputs[roles[0]], &second = inputs[roles[1]];
  if (has_prologue(problem_)) {
    const auto term_at = [&](const Offsets& at) {
      const Changed x = changed_x_.empty() ? change(at[2]) : changed_x_[static_cast<size_t>(at[2])];
      const double factor = first.at(at[0]);
      sum.doubt += std::abs(factor) * x.doubt;
      sum.has_reals =
          sum.has_reals || x.doubt > 0 || std::trunc(x.value * kExactFractions) != x.value * kExactFractions;
      sum.terms -= x.value == 0 ? 1 : 0;
      return factor * x.value;
    };
    geometry_.visit_products(index, [&](const Nest& nest) { add_terms(nest, term_at, sum); });
    return sum;
  }

  // Only the forward pass has zero points, and it multiplies w by x.
  const int64_t w_channel = problem_.w_zero == FilterZero::channel ? geometry_.channel_of(index) : 0;
  const double w_zero = problem_.w_zero == FilterZero::none ? 0 : inputs[Role::w_zero].at(w_channel);
  const double x_zero = problem_.x_zero ? inputs[Role::x_zero].at(0) : 0;
  const auto term_at = [&](const Offsets& at) { return (first.at(at[0]) - w_zero) * (second.at(at[1]) - x_zero); };
  geometry_.visit_products(index, [&](const Nest& nest) { add_terms(nest, term_at, sum); });
  return sum;
}

// result = act(alpha * scale * sum + bias + pre residual) + post residual + beta * result + y_zero
Expected Reference::element(Role role, const Index& index) const {
  const Sum total = sum(role, index);
  if (geometry_.tensor(role).type == Type::i32) return {.value = total.value, .sum = total};

  const auto of_channel = [&](Role of) { return input(of, {0, geometry_.channel_of(index)}); };
  Trace trace(total);
  trace.multiply(inputs_->alpha * (problem_.scales ? of_channel(Role::scales) : 1));
  if (problem_.bias && problem_.pass != Pass::bwd_weights) trace.add(of_channel(Role::bias));
  if (problem_.residual == Residual::pre) trace.add(input(Role::residual, index));
  Nonlinearity act = nonlinearity_of(problem_, &Problem::act);
  if (act.kind == Activation::prelu) act.params[0] = static_cast<float>(of_channel(Role::slopes));
  trace.apply(act);
  if (problem_.residual == Residual::post) trace.add(input(Role::residual, index));
  if (inputs_->beta != 0) trace.add(inputs_->beta * input(role, index));
  if (problem_.y_zero) trace.add(input(Role::y_zero, {}));
  return trace.expected();
}

}  // namespace clconv::core
