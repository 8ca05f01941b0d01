// Random inputs for a problem, and what the reference makes of them.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "problem/problem.hpp"
#include "reference/reference.hpp"

namespace clconv::core {

enum class Data {
  exact,      // small integers: the result must equal the reference, unless its activation or kernel is inexact
  rounded,    // signed reals with full fractions and no zeros: it must lie within a bound
  same_sign,  // each operand is one positive real, so that roundings add up
};

/// Same-sign data is for the f32 bound. Other problems get rounded data in its place.
Data data_for(const Problem& problem, Data wanted);

enum class Coverage {
  automatic,  // whole where the reference takes about a second or less
  whole,
  sampled,  // corners, borders and random elements; no tensor is ever on the host
};

struct CheckOptions {
  Data data = Data::rounded;
  Coverage coverage = Coverage::automatic;
  int64_t samples = 2048;  // at most; fewer where the sums are long
  uint64_t seed = 1;

  // An i32 result ignores both. For bytes, alpha is scaled by a power of two that keeps the result in range.
  float alpha = 1;
  float beta = 0;
  bool residual_in_place = false;  // the residual is the result itself; it must not have strides of its own
  std::vector<int32_t> shifts;     // as given to the plan

  /// May change the stored values before the reference runs. Implies whole coverage.
  std::function<void(Inputs&)> edit;
};

/// The elements of one written tensor that are checked.
struct ExpectedTensor {
  Tensor tensor;
  std::vector<int64_t> positions;  // as index_at counts them
  std::vector<Expected> elements;
};

class Expectation {
 public:
  /// Runs the reference, on several threads if it is a big job. The problem must be valid.
  Expectation(const Problem& problem, const CheckOptions& options);

  bool sampled() const { return sampled_; }
  const Inputs& inputs() const { return inputs_; }

  /// The result, then the bias gradient if there is one.
  const std::vector<ExpectedTensor>& written() const { return written_; }

 private:
  bool sampled_ = false;
  Inputs inputs_;
  std::vector<ExpectedTensor> written_;
};

}  // namespace clconv::core
