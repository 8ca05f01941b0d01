#include "reference/reference.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace clconv::core {
namespace {

constexpr double kStepError = 0x1p-23;        // of one f32 operation, doubled to allow for another order of them
constexpr double kActivationError = 0x1p-19;  // of a smooth activation in f32, relative to 1 + |argument|
constexpr double kSteepestSlope = 1.13;       // of any smooth activation: that of gelu

void add_products(Nest nest, const Values& a, const Values& b, Sum& sum) {
  std::ranges::sort(nest.loops, {}, &Nest::Loop::count);  // the longest loop goes innermost
  const auto& [first, second, third, inner] = nest.loops;
  double value = 0;
  double magnitude = 0;
  for (int64_t i = 0; i < first.count; ++i) {
    for (int64_t j = 0; j < second.count; ++j) {
      for (int64_t k = 0; k < third.count; ++k) {
        const int64_t in_a = nest.first[0] + (i * first.step[0]) + (j * second.step[0]) + (k * third.step[0]);
        const int64_t in_b = nest.first[1] + (i * first.step[1]) + (j * second.step[1]) + (k * third.step[1]);
        for (int64_t step = 0; step < inner.count; ++step) {
          const double term = double{a.at(in_a + (step * inner.step[0]))} * b.at(in_b + (step * inner.step[1]));
          value += term;
          magnitude += std::abs(term);
        }
      }
    }
  }
  sum = {sum.value + value, sum.magnitude + magnitude, sum.terms + nest.count()};
}

double activate(Activation act, double x, double slope) {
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
  }
  return x;
}

/// Follows a sum through the epilogue, along with the error that f32 arithmetic could gather on the way.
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

  void apply(Activation act, double slope) {
    const double argument = expected_.value;
    if (act == Activation::leaky_relu || act == Activation::prelu) amplify(std::max(std::abs(slope), 1.0));
    if (act > Activation::prelu) {
      amplify(kSteepestSlope);
      expected_.epilogue_error += kActivationError * (1 + std::abs(argument));
      expected_.epilogue_exact = false;
    }
    rounding(expected_.value = activate(act, argument, slope));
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
    : problem_(problem), geometry_(problem, inputs.shifts), inputs_(&inputs) {}

Sum Reference::sum(Role role, const Index& index) const {
  const Inputs& inputs = *inputs_;
  Sum sum;
  if (role == Role::bias) {
    add_products(geometry_.bias_gradient_terms(index[kChannel]), inputs[Role::y], {{}, {1}}, sum);
  } else {
    const std::array roles = operand_roles(problem_);
    geometry_.visit_products(index,
                             [&](const Nest& nest) { add_products(nest, inputs[roles[0]], inputs[roles[1]], sum); });
  }
  return sum;
}

// result = act(alpha * scale * sum + bias + pre residual) + post residual + beta * result
Expected Reference::element(Role role, const Index& index) const {
  const Sum total = sum(role, index);
  if (geometry_.tensor(role).type == Type::i32) return {.value = total.value, .sum = total};

  const auto input = [&](Role of) -> double { return (*inputs_)[of].at(offset_of(geometry_.tensor(of), index)); };
  Trace trace(total);
  trace.multiply(inputs_->alpha * (problem_.scales ? input(Role::scales) : 1));
  if (problem_.bias && problem_.pass != Pass::bwd_weights) trace.add(input(Role::bias));
  if (problem_.residual == Residual::pre) trace.add(input(Role::residual));
  trace.apply(problem_.act, problem_.act == Activation::prelu ? input(Role::slopes) : problem_.act_param);
  if (problem_.residual == Residual::post) trace.add(input(Role::residual));
  if (inputs_->beta != 0) trace.add(inputs_->beta * input(role));
  return trace.expected();
}

}  // namespace clconv::core
