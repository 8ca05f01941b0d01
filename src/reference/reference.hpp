// A layer in float64, an element at a time.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "problem/problem.hpp"
#include "reference/geometry.hpp"
#include "reference/pattern.hpp"

namespace clconv::core {

/// A tensor's values by their offset: `stored` unless that is empty, and else made on demand by `pattern`.
struct Values {
  Pattern pattern;
  std::vector<float> stored;

  float at(int64_t offset) const { return stored.empty() ? pattern.at(offset) : stored[static_cast<size_t>(offset)]; }
};

/// What one call is given. A written tensor's values are those from before the call.
struct Inputs {
  std::array<Values, kCallerRoles.size()> values;
  std::vector<int32_t> shifts;  // dh and dw for each channel; empty for the default
  float alpha = 1;
  float beta = 0;

  Values& operator[](Role role) { return values.at(static_cast<size_t>(role)); }
  const Values& operator[](Role role) const { return values.at(static_cast<size_t>(role)); }
};

struct Sum {
  double value = 0;
  double magnitude = 0;    // the sum of |products|
  int64_t terms = 0;       // without those that a prologue makes zero
  double doubt = 0;        // how far a prologue in f32 may move it, by rounding elements the other way
  bool has_reals = false;  // a prologue has made fractions, so that even a sum of exact data is rounded
};

/// One element of a written tensor, and what bounds the error of computing it in f32.
struct Expected {
  double value = 0;  // before it is rounded to the tensor's type
  Sum sum;
  double gain = 1;             // an error in the sum reaches the value at most this many times as large
  double epilogue_error = 0;   // what the epilogue's own arithmetic may add
  bool epilogue_exact = true;  // given the exact sum, it adds nothing after all
};

/// Any number of threads may use one at once.
class Reference {
 public:
  /// The problem must be valid. `inputs` is borrowed.
  Reference(const Problem& problem, const Inputs& inputs);

  /// `role` is that of the result, or Role::bias for the bias gradient.
  Expected element(Role role, const Index& index) const;

 private:
  /// An element of x after the prologue.
  struct Changed {
    float value = 0;
    float doubt = 0;  // how far from it a device's may be
  };

  double input(Role role, const Index& index) const;
  Changed change(int64_t position) const;
  Sum sum(Role role, const Index& index) const;

  Problem problem_;
  Geometry geometry_;
  const Inputs* inputs_;
  std::vector<Changed> changed_x_;  // by position, where x is stored
};

}  // namespace clconv::core
