// What one work-group holds while it runs, and what follows from that on a device.
#pragma once

#include <cstdint>

#include "algorithms/common/refusal.hpp"
#include "codegen/kernel_builder.hpp"

namespace clconv::core {

struct Footprint {
  int group_size = 64;
  int registers = 32;  // of each work-item, as an estimate
  int64_t local_bytes = 0;
};

/// How many such groups a compute unit runs at once; at least 1.
int resident_groups(const Footprint& footprint, const DeviceInfo& device);

/// Why the device cannot launch it. Registers never keep it from that, since a compiler spills.
Obstacle launch_obstacle(const Footprint& footprint, const DeviceInfo& device);

/// The same for a kernel that unrolls its filter into registers: with more than `most_registers`, or more than a
/// compute unit has, it would only be slow to compile.
Obstacle unrolled_obstacle(const Footprint& footprint, int most_registers, const DeviceInfo& device);

/// Whether a work-item would lack registers, by its own limit or that of the fullest scheduler.
bool spills(const Footprint& footprint, const DeviceInfo& device);

/// Refuses a work-group that cannot be launched, and notes the path that a large one needs.
void claim(const Footprint& footprint, const DeviceInfo& device, Recipe& recipe);

/// Keeps NVIDIA's compiler from taking registers that would cost one of the resident groups. The kernel then
/// only hints at the size of its work-group, since a required size cancels the limit.
void limit_registers(const Footprint& footprint, const DeviceInfo& device, KernelBuilder& kernel);

}  // namespace clconv::core
