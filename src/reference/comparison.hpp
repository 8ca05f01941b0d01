// How far from the reference a result may be. docs/numerics.md gives the reasons for the bounds.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "reference/expectation.hpp"

namespace clconv::core {

/// How a kernel arrives at its sums.
enum class Summation {
  plain,
  transformed,  // as in Winograd: inexact even on integers, with an error that spreads among neighbours
  merged,       // the taps that meet one repeated element are added first, and rounded to w's type
  merged_and_transformed,
};

Summation summation_of(std::string_view kernel_id);

struct Verdict {
  std::string failure;     // a sentence, or empty
  int64_t checked = 0;     // elements
  double relative_l2 = 0;  // of the checked elements of the result

  bool passed() const { return failure.empty(); }
};

/// `got` has a value for each of `expected.positions`.
Verdict compare(const Problem& problem, Data data, Summation summation, const ExpectedTensor& expected,
                std::span<const double> got);

}  // namespace clconv::core
