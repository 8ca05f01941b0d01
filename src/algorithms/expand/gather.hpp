// The one kernel between a problem's tensor and its copy.
#pragma once

#include <functional>

#include "algorithms/common/output.hpp"

namespace clconv::core::expand {

struct Gather {
  Tensor from;
  Output to;
  std::function<void(KernelBuilder&)> describe_map;
  bool is_of_result = false;   // it then comes after the rest of the call, and not before
  bool keeps_channels = true;  // so that they can move as vectors
  bool has_prologue = false;
  double instructions = 0;  // that the map takes for a vector

  /// Unless 0, the map reads up to so many elements at once, and takes those instructions each time. Vectors then need
  /// only be contiguous in the result, along its channels or its width.
  int stretch = 0;

  bool prepares() const { return to.tensor.role == Role::prepared_w; }
};

/// Gives the place of one of `rest`'s tensors to a packed copy of the sizes that it has there, and returns the gather
/// between that and `conv`'s, without its map. The copy of a result holds the sums, and the gather applies the
/// epilogue.
Gather trade_for_copy(const Conv& conv, Conv& rest, Tensor Conv::* member, const DimOrder& order, Recipe& recipe);

Estimate estimate_of(const Gather& gather, const Conv& conv, const DeviceInfo& device);
void append(const Gather& gather, const Conv& conv, const DeviceInfo& device, Recipe& recipe);

}  // namespace clconv::core::expand
