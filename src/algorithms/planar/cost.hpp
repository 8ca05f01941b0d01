#pragma once

#include "algorithms/planar/layout.hpp"

namespace clconv::core::planar {

/// Those of a mean class of terms, and the clocks for which a compute unit is busy with each, for one work-item.
struct Blocks {
  double whole = 0, ragged = 0;
  double whole_clocks = 0, ragged_clocks = 0;

  double clocks() const { return whole * whole_clocks + ragged * ragged_clocks; }
};

/// How many times as long as the least the reads from local memory take.
struct Conflicts {
  double window = 1, factor = 1;
};

Blocks blocks_of(const Job& job, const Config& config, Conflicts conflicts, const DeviceInfo& device);

Estimate estimate_of(const Job& job, const Layout& layout, const DeviceInfo& device);

}  // namespace clconv::core::planar
