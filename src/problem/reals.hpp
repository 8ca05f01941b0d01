// The keys that hold a real number, which are the parameters of the two activations.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "problem/problem.hpp"

namespace clconv::core {

struct RealKey {
  std::string_view name;
  std::optional<float> Problem::* member;
  Activation Problem::* act;
  int index;  // among the activation's parameters

  /// Throws Status::invalid_problem unless the value is finite, or leaves its end of a clip open.
  void set(Problem& problem, float value) const;

  /// As it was set, or else the activation's default.
  float get(const Problem& problem) const;

  /// Whether the problem would compute something else without it.
  bool matters(const Problem& problem) const;
};

/// In the order of clconv_real_field.
inline constexpr std::array<RealKey, 4> kRealKeys = {{
    {"act_param", &Problem::act_param, &Problem::act, 0},
    {"act_param2", &Problem::act_param2, &Problem::act, 1},
    {"in_act_param", &Problem::in_act_param, &Problem::in_act, 0},
    {"in_act_param2", &Problem::in_act_param2, &Problem::in_act, 1},
}};

/// Throws Status::invalid_argument for a number that is no clconv_real_field.
const RealKey& real_key_at(int number);

/// An activation with its defaults filled in. A parameter that it does not take is 0.
struct Nonlinearity {
  Activation kind = Activation::none;
  std::array<float, 2> params{};
};

/// How many of the two an activation takes.
int parameter_count(Activation act);

/// `act` is &Problem::act or &Problem::in_act.
Nonlinearity nonlinearity_of(const Problem& problem, Activation Problem::* act);

}  // namespace clconv::core
