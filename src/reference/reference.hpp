// A layer in float64, an element at a time. It reads the user's Problem and never the lowered form, so that it checks
// the lowering along with the kernels.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "problem/problem.hpp"
#include "problem/tensor.hpp"
#include "reference/pattern.hpp"

namespace clconv::core {

/// Where an element is, in the order of Tensor::dims.
using Index = std::array<int64_t, kDims>;

/// Element `position` of the tensor, counting along the last dimension first.
Index index_at(const Tensor& tensor, int64_t position);
int64_t offset_of(const Tensor& tensor, const Index& index);

/// A tensor's values by their offset: `stored` unless that is empty, and else made on demand by `pattern`.
struct Values {
  Pattern pattern;
  std::vector<float> stored;

  float at(int64_t offset) const { return stored.empty() ? pattern.at(offset) : stored[static_cast<size_t>(offset)]; }
};

/// The roles of the tensors that a caller passes.
inline constexpr std::array kCallerRoles = {Role::x,      Role::w,      Role::y,       Role::bias,
                                            Role::scales, Role::slopes, Role::residual};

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
  double magnitude = 0;  // the sum of |products|
  int64_t terms = 0;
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

  /// The length of that element's sum. This reads no values.
  int64_t terms(Role role, const Index& index) const;

 private:
  struct Products;

  const Tensor& tensor(Role role) const { return tensors_.at(static_cast<size_t>(role)); }

  Problem problem_;
  const Inputs* inputs_;
  std::array<Tensor, kCallerRoles.size()> tensors_;
};

}  // namespace clconv::core
