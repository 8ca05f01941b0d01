// A driver may allow a built kernel less than its device has: smaller work-groups, or less of the local memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "device/device_info.hpp"

namespace clconv::core {

/// The default is the device's own.
struct KernelLimits {
  int group_size = std::numeric_limits<int>::max();
  double local_share = 1;  // of the device's local memory, that a kernel may declare

  /// Takes in what one more kernel has shown. Returns whether kernels that are sized anew might now fit.
  bool learn(const KernelLimits& shown) {
    constexpr double kLeastStep = 7.0 / 8, kLeastShare = 1.0 / 32;  // so that learning soon ends
    if (shown.group_size > 0 && shown.group_size < group_size) {
      group_size = shown.group_size;
      return true;
    }
    if (shown.local_share >= 1 || local_share <= kLeastShare) return false;
    local_share = std::max(local_share * std::min(shown.local_share, kLeastStep), kLeastShare);
    return true;
  }

  DeviceInfo applied_to(DeviceInfo device) const {
    device.max_group_size = std::min(device.max_group_size, group_size);
    device.local_bytes = static_cast<int64_t>(local_share * static_cast<double>(device.local_bytes));
    return device;
  }
};

}  // namespace clconv::core
