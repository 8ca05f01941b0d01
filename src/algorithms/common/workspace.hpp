// How much of the workspace limit an algorithm takes.
#pragma once

#include <cstdint>
#include <functional>

#include "device/device_info.hpp"
#include "problem/conv.hpp"

namespace clconv::core {

inline constexpr int64_t kMostTurns = 256;

/// What the splits of a sum should stay within: the limit, and never more than the three tensors and 64 MiB. For a
/// dynamic problem the tensors do not count.
int64_t workspace_budget(const Conv& conv);

/// The problem's limit, or the device's largest buffer.
int64_t workspace_room(const Conv& conv, const DeviceInfo& device);

/// In how many turns an algorithm goes through a problem, if each then needs `bytes_for(turns)`: the fewest that fit.
/// Unless the caller has set the limit, it takes more while each is so large that its launches cost next to nothing.
/// Refuses where no number up to kMostTurns fits.
int64_t turns_for(const Conv& conv, const DeviceInfo& device, const std::function<double(int64_t)>& bytes_for);

}  // namespace clconv::core
