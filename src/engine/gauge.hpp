// Finds a driver's flaws, and the limits that it sets for every kernel, from a very small program.
#pragma once

#include <string>

#include "device/device_info.hpp"
#include "runtime/program_cache.hpp"

namespace clconv::core {

/// The drivers that we know keep to the limits that they claim, and have none of the flaws.
bool needs_gauging(const DeviceInfo& device);

/// The device with its flaws, and no higher limits than that program has.
DeviceInfo gauged(const Site& site, DeviceInfo device, ProgramCache& programs);

/// What its driver does wrong, to follow the words "the driver".
std::string flaws_of(const DeviceInfo& device);

}  // namespace clconv::core
