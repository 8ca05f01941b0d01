#include "reference/random_inputs.hpp"

#include <algorithm>
#include <cmath>

#include "reference/convert.hpp"

namespace clconv::core {
namespace {

constexpr uint32_t kLargestExact = 3;
constexpr double kExactMeanSquare = (1 + 4 + 9) / 3.0;
constexpr uint32_t kLargestI8 = 127;
constexpr double kI8MeanSquare = 128 * 128 / 3.0;

/// Every integer up to this is exact in the type.
double exact_limit(Type type) {
  if (is_integer(type)) return std::ldexp(1, (8 * bytes_of(type)) - 1) - 1;
  return std::ldexp(1, fraction_bits(type) + 1);
}

/// Small integers, with enough zeros among them that six standard deviations of a sum are exact in `result`.
Pattern exact_operand(Type result, double terms) {
  const double density = exact_limit(result) / 6 / (kExactMeanSquare * std::sqrt(terms));
  return {.largest = kLargestExact, .kept = static_cast<uint32_t>(std::ceil(std::min(density, 1.0) * Pattern::kAll))};
}

/// Reals of about 2^exponent, or the whole range of i8.
Pattern rounded_values(Type type, int exponent) {
  if (is_integer(type)) return {.largest = kLargestI8};
  constexpr int kLowest = -11;  // keeps four binades clear of f16's subnormals
  const int unused = fraction_bits(Type::f32) - fraction_bits(type);
  return {.exponent = static_cast<uint32_t>(127 + std::max(exponent, kLowest)),
          .fraction = 0x7FFFFFU >> unused << unused};
}

}  // namespace

Inputs random_inputs(const Problem& problem, const CheckOptions& options, int64_t terms) {
  const Type result = result_type(problem);
  const auto length = static_cast<double>(std::max<int64_t>(terms, 1));
  const bool exact = options.data == Data::exact;
  // Rounded sums are brought to about 2, where activations bend, or to about 32 for an i8 result.
  const int sum_exponent = (result == Type::i8 ? 5 : 1) - (std::ilogb(length) / 2);

  Inputs inputs;
  inputs.shifts = options.shifts;
  if (result != Type::i32) {
    const bool full_i8 = problem.type == Type::i8 && !exact;
    inputs.alpha = std::ldexp(options.alpha, full_i8 ? sum_exponent - std::ilogb(kI8MeanSquare) - 1 : 0);
    inputs.beta = options.beta;
  }

  const auto [first, second] = operand_roles(problem);
  for (const Role role : kCallerRoles) {
    const std::optional<Tensor> tensor = tensor_of(problem, role);
    if (!tensor) continue;
    Pattern& pattern = inputs[role].pattern;
    if (role == first || role == second) {
      const int exponent = role == first ? sum_exponent / 2 : sum_exponent - (sum_exponent / 2);
      pattern = exact ? exact_operand(result, length) : rounded_values(tensor->type, exponent);
    } else {
      pattern = exact ? Pattern{.largest = kLargestExact} : rounded_values(tensor->type, 0);
    }
    pattern.seed = random_bits(options.seed, static_cast<uint64_t>(role));
  }
  return inputs;
}

}  // namespace clconv::core
