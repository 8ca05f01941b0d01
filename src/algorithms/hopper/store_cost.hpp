// The clocks in which a work-group's warpgroups do something else with their sums than add to them.
#pragma once

#include "algorithms/hopper/layout.hpp"

namespace clconv::core::hopper {

inline constexpr double kCopyPixelClocks = 1.95;  // of the copy engine, however short the pixel's chunk

/// To set a tile's sums aside, and to join, fold and store them, where each work-group has `waves` tiles.
double ending_clocks(const Job& job, const Layout& layout, double waves);

}  // namespace clconv::core::hopper
