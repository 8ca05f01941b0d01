// The clocks that warps spend on a stage of the source, beside the copy engine or in its place.
#pragma once

#include "algorithms/hopper/layout.hpp"

namespace clconv::core::hopper {

/// For which the amending warps hold a stage, and the part of that which is its prologue's.
double amend_clocks(const Job& job, const Layout& layout);
double prologue_clocks(const Job& job, const Layout& layout);

double shift_clocks(const Layout& layout);

/// Of a step from planar operands.
struct Gathering {
  double clocks = 0;
  double bytes = 0;  // that its reads fetch from the second-level cache
};

Gathering gathering_of(const Job& job, const Layout& layout);

}  // namespace clconv::core::hopper
