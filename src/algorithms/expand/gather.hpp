// The one kernel between a problem's tensor and its copy.
#pragma once

#include <functional>

#include "algorithms/common/output.hpp"

namespace clconv::core::expand {

struct Gather {
  Tensor from;
  Output to;
  std::function<void(KernelBuilder&)> describe_map;
  bool keeps_channels = true;  // so that they can move as vectors
  bool fills_vectors = false;  // of the result even so, element by element
  bool has_prologue = false;
  double instructions = 0;  // that the map takes for a vector
};

Estimate estimate_of(const Gather& gather, const Conv& conv, const DeviceInfo& device);
void append(const Gather& gather, const Conv& conv, const DeviceInfo& device, Recipe& recipe);

}  // namespace clconv::core::expand
