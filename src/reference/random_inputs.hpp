// Chooses random data that makes a problem's faults show.
#pragma once

#include <cstdint>

#include "problem/problem.hpp"
#include "reference/expectation.hpp"

namespace clconv::core {

/// Patterns for every tensor, with nothing stored. `terms` is the typical length of a sum.
Inputs random_inputs(const Problem& problem, const CheckOptions& options, int64_t terms);

}  // namespace clconv::core
