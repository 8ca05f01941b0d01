// Which places of x, w and y meet along one spatial axis.
#pragma once

#include <array>
#include <cstdint>
#include <functional>

#include "problem/conv.hpp"
#include "problem/problem.hpp"

namespace clconv::core {

/// A place in each of x, w and y. That in y counts before the pixel shuffle.
using Places = std::array<int64_t, 3>;

/// Meetings that are evenly spaced.
struct AxisRun {
  Places first{}, step{};
  int64_t count = 0;
};

/// Visits every meeting that has `place` in the result. With zero padding and no repeats they are one run at most.
void walk_axis(const Problem& problem, const Axis& axis, int64_t place,
               const std::function<void(const AxisRun&)>& visit);

}  // namespace clconv::core
