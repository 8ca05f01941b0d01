// Random choices, for drawing problems.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>

#include "problem/problem.hpp"
#include "reference/pattern.hpp"

namespace clconv::core {

/// A seed gives the same throws on every platform, which the distributions of <random> do not.
class Dice {
 public:
  explicit Dice(uint64_t seed) : seed_(scramble(seed)) {}

  int64_t between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random_bits(seed_, throws_++) % static_cast<uint64_t>(most - least + 1));
  }
  bool one_in(int64_t count) { return between(1, count) == 1; }

  template <typename T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }

  template <typename Enum>
  Enum up_to(Enum last) {
    return static_cast<Enum>(between(0, static_cast<int64_t>(last)));
  }

  PerAxis per_axis(size_t rank, int64_t least, int64_t most) {
    PerAxis values(rank);
    for (int64_t& value : values) value = between(least, most);
    return values;
  }

 private:
  uint64_t seed_;
  uint64_t throws_ = 0;
};

}  // namespace clconv::core
