// A dynamic plan keeps its kernel at every size, and most of its time goes to the large ones.
#pragma once

#include <optional>

#include "device/device_info.hpp"
#include "problem/conv.hpp"

namespace clconv::core {

/// A dynamic problem that is too small to fill the device, grown until it does: first its image, and then its batch.
/// Nothing for any other problem.
std::optional<Conv> typical_size_of(const Problem& problem, const DeviceInfo& device);

}  // namespace clconv::core
