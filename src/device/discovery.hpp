// Finding the machine's OpenCL devices, and asking their drivers about them.
#pragma once

#include <string_view>
#include <vector>

#include "base/opencl.hpp"
#include "device/device_info.hpp"

namespace clconv::core {

/// The devices of all platforms; empty if there is no platform.
std::vector<cl_device_id> list_devices();

/// `selector` is "gpu", "cpu", an index into list_devices() or part of a device's or platform's name. An empty one
/// gives the strongest GPU, or else the CPU. Throws if there is no such device.
cl_device_id find_device(std::string_view selector);

/// Throws Status::unsupported for a device below OpenCL 1.2.
DeviceInfo read_device(cl_device_id device);

}  // namespace clconv::core
