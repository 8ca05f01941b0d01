#include "reference/comparison.hpp"

#include <algorithm>
#include <cmath>

#include "base/arithmetic.hpp"
#include "base/text.hpp"
#include "reference/convert.hpp"

namespace clconv::core {
namespace {

// Errors of a sum, relative to its sum of |products|. On signed data an f16 accumulator is off by about 2^-12.
constexpr double kF32SumError = 0x1p-16;
constexpr double kTf32SumError = 0x1p-9 + kF32SumError;     // both operands truncated to 10 bits
constexpr double kTripleSumError = 0x1p-15 + kF32SumError;  // what three products of bf16 leave out of one

/// The L2 error that transformed sums may have before they are rounded, and where that is to 16 bits. They are made in
/// f32 whatever the operands. That of one sum, relative to a typical one, may be several times as much.
constexpr double kTransformedError = 2e-5, kTransformedHalfError = 8e-5;
constexpr double kTransformedOutlier = 16;

/// With fewer elements, a norm or a share says more about luck than about the kernel.
constexpr int64_t kFewestForStatistics = 32;

bool rounds_operands(const Problem& problem) { return problem.math == Math::tf32 && problem.type == Type::f32; }

/// The contract's bound on the relative L2 error of values of a floating type.
double l2_bound(const Problem& problem, Type type) {
  if (type == Type::bf16) return 8e-3;
  return type == Type::f16 || rounds_operands(problem) ? 1e-3 : 2e-5;
}

/// The size of a sum that nothing cancels by chance.
double typical_sum(const std::vector<Expected>& elements) {
  double squares = 0;
  for (const Expected& element : elements) {
    const Sum& sum = element.sum;
    if (sum.terms == 0 || !std::isfinite(sum.magnitude)) continue;
    squares += std::max(sum.value * sum.value, ratio(sum.magnitude * sum.magnitude, sum.terms));
  }
  return std::sqrt(ratio(squares, std::max<size_t>(elements.size(), 1)));
}

class Tolerance {
 public:
  Tolerance(const Problem& problem, Data data, Summation summation, const ExpectedTensor& expected)
      : type_(expected.tensor.type), has_reals_(data != Data::exact) {
    if (is_integer(problem.type)) return;
    sum_error_ = rounds_operands(problem) ? kTf32SumError : kF32SumError;
    if (problem.math == Math::bf16x3 && problem.type == Type::f32) sum_error_ = kTripleSumError;
    if (data == Data::same_sign) sum_error_ = l2_bound(problem, Type::f32);
    const bool both = summation == Summation::merged_and_transformed;
    if ((both || summation == Summation::merged) && has_reals_ && type_ == problem.type &&
        problem.pass != Pass::bwd_weights) {
      sum_error_ += std::ldexp(1, -fraction_bits(problem.type) - 1);
    }
    if ((both || summation == Summation::transformed) && expected.tensor.role != Role::bias) {
      const double error = bytes_of(type_) == 2 ? kTransformedHalfError : kTransformedError;
      spread_ = kTransformedOutlier * error * typical_sum(expected.elements);
    }
  }

  /// The error that is allowed before the one rounding to the result's type.
  double slack(const Expected& expected) const {
    if (!std::isfinite(expected.value) || !std::isfinite(expected.sum.value)) return 0;
    const Sum& sum = expected.sum;
    const double of_sum = (has_reals_ || sum.has_reals ? sum_error_ * sum.magnitude : 0) + sum.doubt + spread_;
    return of_sum == 0 && expected.epilogue_exact ? 0 : (of_sum * expected.gain) + expected.epilogue_error;
  }

  /// Rounding keeps order, so this one test covers ties, overflow and saturation, and is equality without slack.
  bool accepts(const Expected& expected, double got) const {
    if (std::isnan(expected.value)) return std::isnan(got);
    const double allowed = slack(expected);
    return round_to(type_, expected.value - allowed) <= got && got <= round_to(type_, expected.value + allowed);
  }

 private:
  Type type_;
  bool has_reals_;
  double sum_error_ = 0;
  double spread_ = 0;
};

std::string wrong_elements(const Problem& problem, const Tolerance& tolerance, const ExpectedTensor& expected,
                           std::span<const double> got) {
  size_t wrong = 0;
  size_t first = 0;
  for (size_t at = 0; at < got.size(); ++at) {
    if (!tolerance.accepts(expected.elements[at], got[at]) && wrong++ == 0) first = at;
  }
  if (wrong == 0) return {};
  const Expected& element = expected.elements[first];
  const auto slack = static_cast<float>(tolerance.slack(element));
  const Index index = index_at(expected.tensor, expected.positions[first]);
  return concat(element_name(problem, expected.tensor.role, index), " is ", got[first], ", expected ", element.value,
                slack == 0 ? "" : concat(" within ", slack), " (", wrong, " of ", got.size(),
                " checked elements are wrong)");
}

/// Equality proves little where most sums are zero.
std::string too_many_zeros(const std::vector<Expected>& elements) {
  const int64_t reached = std::ranges::count_if(elements, [](const Expected& one) { return one.sum.terms > 0; });
  const int64_t nonzero = std::ranges::count_if(elements, [](const Expected& one) { return one.sum.value != 0; });
  if (reached < kFewestForStatistics || nonzero >= reached / 4) return {};
  return concat("the data is too thin for a check: only ", nonzero, " of ", reached, " sums are not zero");
}

struct Norm {
  double relative = 0;
  int64_t elements = 0;  // that are expected not to be zero
};

/// Leaves out what is expected to be infinite or NaN. Where a prologue rounds more coarsely than the result, its rare
/// step the other way is a different operand, and no error of the sum. On same-sign data all sums err alike, so an
/// epilogue that happens to cancel one must not magnify its error.
Norm relative_l2(const Problem& problem, Data data, const ExpectedTensor& expected, std::span<const double> got) {
  const bool forgives_doubt = bytes_of(problem.type) < bytes_of(expected.tensor.type);
  Norm norm;
  double errors = 0;
  double squares = 0;
  for (size_t at = 0; at < got.size(); ++at) {
    const Expected& element = expected.elements[at];
    const double stored = round_to(expected.tensor.type, element.value);
    if (!std::isfinite(stored)) continue;
    const double value = is_byte(expected.tensor.type) ? stored : element.value;  // to saturate is no error
    const double error =
        std::max(std::abs(got[at] - value) - (forgives_doubt ? element.sum.doubt * element.gain : 0), 0.0);
    errors += error * error;
    const double uncancelled = data == Data::same_sign ? element.sum.magnitude * element.gain : 0;
    squares += std::max(value * value, uncancelled * uncancelled);
    norm.elements += value != 0 ? 1 : 0;
  }
  norm.relative = squares == 0 ? 0 : std::sqrt(errors / squares);
  return norm;
}

}  // namespace

Summation summation_of(std::string_view kernel_id) {
  const bool winograd = kernel_id.starts_with("winograd/") || kernel_id.find("+winograd/") != std::string_view::npos;
  if (kernel_id.find("merged") != std::string_view::npos)
    return winograd ? Summation::merged_and_transformed : Summation::merged;
  return winograd ? Summation::transformed : Summation::plain;
}

Verdict compare(const Problem& problem, Data data, Summation summation, const ExpectedTensor& expected,
                std::span<const double> got) {
  const Type type = expected.tensor.type;
  const Norm norm = relative_l2(problem, data, expected, got);
  std::string failure = wrong_elements(problem, Tolerance(problem, data, summation, expected), expected, got);
  if (failure.empty()) failure = too_many_zeros(expected.elements);
  if (failure.empty() && data != Data::exact && !is_integer(type) && norm.elements >= kFewestForStatistics &&
      norm.relative > l2_bound(problem, type)) {
    failure = concat("the relative L2 error of ", name_of(expected.tensor.role), " is ",
                     static_cast<float>(norm.relative), ", above the bound of ", l2_bound(problem, type));
  }
  return {std::move(failure), static_cast<int64_t>(got.size()), norm.relative};
}

}  // namespace clconv::core
