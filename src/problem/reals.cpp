#include "problem/reals.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include "problem/words.hpp"

namespace clconv::core {
namespace {

/// As in PyTorch. A clip has no end that is not given.
float default_of(Activation act, int index) {
  constexpr float kEndless = std::numeric_limits<float>::infinity(), kLeakySlope = 0.01F;
  if (index == 1) return kEndless;
  if (act == Activation::clip) return -kEndless;
  return act == Activation::elu ? 1 : kLeakySlope;
}

}  // namespace

void RealKey::set(Problem& problem, float value) const {
  if (std::isfinite(value)) {
    problem.*member = value;
  } else if (value == default_of(problem.*act, index)) {
    (problem.*member).reset();
  } else {
    reject_problem(name, '=', value, " must be a finite number");
  }
}

float RealKey::get(const Problem& problem) const { return (problem.*member).value_or(default_of(problem.*act, index)); }

bool RealKey::matters(const Problem& problem) const {
  return index < parameter_count(problem.*act) && get(problem) != default_of(problem.*act, index);
}

const RealKey& real_key_at(int number) {
  if (number < 0 || std::cmp_greater_equal(number, kRealKeys.size())) {
    fail(Status::invalid_argument, "field ", number, " is unknown: give a clconv_real_field, from 0 to ",
         kRealKeys.size() - 1);
  }
  return kRealKeys[static_cast<size_t>(number)];
}

int parameter_count(Activation act) {
  if (act == Activation::clip) return 2;
  return act == Activation::leaky_relu || act == Activation::elu ? 1 : 0;
}

Nonlinearity nonlinearity_of(const Problem& problem, Activation Problem::* act) {
  Nonlinearity found{problem.*act};
  for (const RealKey& key : kRealKeys) {
    if (key.act == act && key.index < parameter_count(found.kind)) found.params.at(key.index) = key.get(problem);
  }
  return found;
}

}  // namespace clconv::core
