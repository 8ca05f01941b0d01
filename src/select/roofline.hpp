#pragma once

#include "device/device_info.hpp"
#include "problem/problem.hpp"

namespace clconv::core {

/// The least that any kernel with plain sums must do, and how long that takes at the device's nominal rates.
struct Roofline {
  double flops = 0;
  double bytes = 0;
  double seconds = 0;
};

Roofline roofline_of(const Problem& problem, const DeviceInfo& device);

}  // namespace clconv::core
