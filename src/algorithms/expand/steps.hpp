// Each step trades one of a problem's tensors for a copy, and so leaves a problem with fewer features.
#pragma once

#include "algorithms/expand/gather.hpp"

namespace clconv::core::expand {

struct Expansion {
  Conv rest;
  Gather gather;
};

// Each reserves its copy, or refuses a problem that it has nothing to do for.

/// `nearest` becomes `upsample`, with a filter whose taps are the sums of those that meet the same element.
Expansion merge_filter(const Conv& conv, Recipe& recipe);

/// The input as the sums see it: after the prologue, with every repeat and the padding of a mode.
Expansion copy_input(const Conv& conv, Recipe& recipe);

/// The output as it is before the shuffle.
Expansion copy_output(const Conv& conv, Recipe& recipe);

}  // namespace clconv::core::expand
