#include "reference/random_inputs.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "reference/convert.hpp"

namespace clconv::core {
namespace {

constexpr uint32_t kLargestExact = 3;
constexpr double kExactMeanSquare = (1 + 4 + 9) / 3.0;
constexpr uint32_t kLargestI8 = 127;
constexpr double kI8MeanSquare = 128 * 128 / 3.0;
constexpr uint32_t kZeroReach = 24;  // how far from the middle of a full range its zero point is, at most

/// Every integer up to this is exact in the type.
double exact_limit(Type type) {
  if (is_integer(type)) return std::ldexp(1, (8 * bytes_of(type)) - 1) - 1;
  return std::ldexp(1, fraction_bits(type) + 1);
}

int32_t middle_of(Type type) { return type == Type::u8 ? 128 : 0; }

Pattern constant(int32_t value) { return {.largest = 1, .kept = 0, .centre = value}; }

Pattern small_integers(Type type, double density = 1) {
  return {.largest = kLargestExact,
          .kept = static_cast<uint32_t>(std::ceil(std::min(density, 1.0) * Pattern::kAll)),
          .positive = type == Type::u8};
}

/// Reals of about 2^exponent, or the whole range of a byte.
Pattern rounded_values(Type type, int exponent) {
  if (is_integer(type)) return {.largest = kLargestI8, .centre = middle_of(type)};
  constexpr int kLowest = -11;  // keeps four binades clear of f16's subnormals
  const int unused = fraction_bits(Type::f32) - fraction_bits(type);
  return {.exponent = static_cast<uint32_t>(127 + std::max(exponent, kLowest)),
          .fraction = 0x7FFFFFU >> unused << unused};
}

/// Gives one operand's pattern, and that of its zero point if it has one.
class Operand {
 public:
  Operand(const Problem& problem, Role role, uint64_t seed, Inputs& inputs)
      : type_(tensor_of(problem, role).value_or(Tensor{}).type),
        zero_kind_(role == Role::w ? problem.w_zero : FilterZero::none),
        bits_(random_bits(~seed, static_cast<uint64_t>(role))),
        values_(&inputs[role].pattern),
        zero_(&inputs[role == Role::w ? Role::w_zero : Role::x_zero].pattern) {
    if (role == Role::x && problem.x_zero) zero_kind_ = FilterZero::tensor;
  }

  /// Small integers around the zero point, whose highest bit is set so that one read with the wrong sign shows.
  void make_exact(double density) {
    *values_ = small_integers(type_, density);
    if (zero_kind_ == FilterZero::none) return;
    values_->positive = false;
    values_->centre = type_ == Type::u8 ? 128 + up_to(120) : -up_to(120);
    *zero_ = zero_kind_ == FilterZero::channel ? Pattern{.largest = 2, .centre = values_->centre}
                                               : constant(values_->centre);
  }

  /// Returns how far the mean is above the zero point, at most. It is not below, or a relu would leave no result.
  double make_rounded(int exponent) {
    *values_ = rounded_values(type_, exponent);
    if (zero_kind_ == FilterZero::none) return values_->centre;
    const bool per_channel = zero_kind_ == FilterZero::channel;
    const int32_t below = per_channel ? int32_t{kZeroReach} : up_to(kZeroReach);
    *zero_ =
        per_channel ? Pattern{.largest = kZeroReach, .centre = values_->centre} : constant(values_->centre - below);
    return below;
  }

  /// Every element is `significand` times 2^exponent, cut to the type.
  void make_flat(float significand, int exponent) {
    *values_ = rounded_values(type_, exponent);
    values_->fraction &= std::bit_cast<uint32_t>(significand);
    values_->is_flat = true;
  }

 private:
  int32_t up_to(uint32_t most) const { return static_cast<int32_t>(1 + (bits_ % most)); }

  Type type_;
  FilterZero zero_kind_;
  uint64_t bits_;
  Pattern *values_, *zero_;
};

/// With enough zeros among them that about six standard deviations of a sum are exact in the result's type. A prologue
/// leaves no zeros in x, nor do zero points by channel in w, and the other operand makes up for that.
void make_exact(const Problem& problem, double terms, Operand& first, Operand& second) {
  const double density = exact_limit(result_type(problem)) / 6 / (kExactMeanSquare * std::sqrt(terms));
  std::array densities = {density, density};
  if (has_prologue(problem)) densities = {density * density / 2, 1};
  if (problem.w_zero == FilterZero::channel) densities = {1, density * density / 2};
  first.make_exact(densities[0]);
  second.make_exact(densities[1]);
}

/// Brings the sums to about 2, where activations bend, or to about 32 for a result of bytes. For operands of bytes,
/// that takes a power of two in alpha, whose exponent it returns.
int make_rounded(const Problem& problem, double terms, Operand& first, Operand& second) {
  const int sum_exponent = (is_byte(result_type(problem)) ? 5 : 1) - (std::ilogb(terms) / 2);
  const int of_second = has_prologue(problem) ? 0 : sum_exponent - (sum_exponent / 2);
  const double a = first.make_rounded(sum_exponent - of_second), b = second.make_rounded(of_second);
  if (!is_byte(problem.type)) return 0;
  const double mean_square = ((kI8MeanSquare + (a * a)) * (kI8MeanSquare + (b * b))) + (terms * a * a * b * b);
  return sum_exponent - std::ilogb(std::sqrt(mean_square)) - 1;
}

/// Brings the sums to about 2. With these two, a plain sum breaks the f32 bound at each power of two from 2,048 terms
/// on.
void make_same_sign(double terms, Operand& first, Operand& second) {
  const int exponent = -std::ilogb(terms) - 1;
  first.make_flat(1.6F, 0);
  second.make_flat(1.8F, exponent);
}

/// For a tensor that is neither an operand nor the zero point of one. Of what is added to a u8 result, one part lies
/// around 128, where a wrong sign shows, and the others are small enough to leave it unsaturated.
Pattern other_values(const Problem& problem, const Tensor& tensor, Data data) {
  if (tensor.role == Role::y_zero) {
    const int32_t unsigned_centre = data == Data::rounded && problem.residual != Residual::none ? 32 : 136;
    return {.largest = 16, .centre = tensor.type == Type::u8 ? unsigned_centre : -20};
  }
  if (data == Data::exact) {
    Pattern pattern = small_integers(tensor.type);
    if (tensor.role == Role::in_shifts) pattern.positive = true;  // a shifted padding then shows through a relu
    return pattern;
  }
  if (tensor.type == Type::u8) return {.largest = 12, .centre = tensor.role == Role::residual ? 128 : 12};
  return rounded_values(tensor.type, tensor.role == Role::in_shifts ? -1 : 0);
}

}  // namespace

Inputs random_inputs(const Problem& problem, const CheckOptions& options, int64_t terms) {
  Inputs inputs;
  inputs.shifts = options.shifts;
  for (const Role role : kCallerRoles) {
    if (const std::optional<Tensor> tensor = tensor_of(problem, role))
      inputs[role].pattern = other_values(problem, *tensor, options.data);
  }

  const std::array roles = operand_roles(problem);
  Operand first(problem, roles[0], options.seed, inputs), second(problem, roles[1], options.seed, inputs);
  const auto length = static_cast<double>(std::max<int64_t>(terms, 1));
  int alpha_exponent = 0;
  if (options.data == Data::exact) {
    make_exact(problem, length, first, second);
  } else if (data_for(problem, options.data) == Data::same_sign) {
    make_same_sign(length, first, second);
  } else {
    alpha_exponent = make_rounded(problem, length, first, second);
  }
  if (result_type(problem) != Type::i32) {
    inputs.alpha = std::ldexp(options.alpha, alpha_exponent);
    inputs.beta = options.beta;
  }
  for (const Role role : kCallerRoles)
    inputs[role].pattern.seed = random_bits(options.seed, static_cast<uint64_t>(role));
  return inputs;
}

}  // namespace clconv::core
