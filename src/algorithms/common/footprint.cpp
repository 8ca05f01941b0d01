#include "algorithms/common/footprint.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

constexpr int64_t kRegisterGranule = 8;
constexpr int64_t kMostResident = 32;  // work-groups on a compute unit
constexpr int64_t kSchedulers = 4;     // of a compute unit; each has its share of the registers

/// As many as there would be if all schedulers had as many waves as the fullest.
int64_t scheduled_items(int64_t items, const DeviceInfo& device) {
  return round_up(items, kSchedulers * device.wave_size);
}

}  // namespace

int resident_groups(const Footprint& footprint, const DeviceInfo& device) {
  if (device.is_cpu) return 1;
  const int64_t items = round_up(footprint.group_size, device.wave_size);
  const int64_t registers = std::min<int64_t>(round_up(footprint.registers, kRegisterGranule), device.item_registers);
  const int64_t by_local = device.unit_local_bytes / std::max<int64_t>(footprint.local_bytes, 1);
  const int64_t groups = std::min({device.unit_items / items, device.unit_registers / (registers * items), by_local});
  return static_cast<int>(std::clamp<int64_t>(groups, 1, kMostResident));
}

Obstacle launch_obstacle(const Footprint& footprint, const DeviceInfo& device) {
  if (footprint.group_size > device.max_group_size) {
    return concat("needs ", footprint.group_size, " work-items, and the device has ", device.max_group_size);
  }
  if (footprint.local_bytes > device.most_local_bytes()) {
    return concat("needs ", footprint.local_bytes, " bytes of local memory, and the device has ",
                  device.most_local_bytes());
  }
  return {};
}

Obstacle unrolled_obstacle(const Footprint& footprint, int most_registers, const DeviceInfo& device) {
  if (Obstacle obstacle = launch_obstacle(footprint, device)) return obstacle;
  const bool fills_unit = !device.is_cpu && product(footprint.group_size, footprint.registers) > device.unit_registers;
  if (footprint.registers > most_registers || fills_unit) return "needs more registers than the device has";
  return {};
}

bool spills(const Footprint& footprint, const DeviceInfo& device) {
  return !device.is_cpu &&
         (footprint.registers > device.item_registers ||
          scheduled_items(footprint.group_size, device) * footprint.registers > device.unit_registers);
}

void claim(const Footprint& footprint, const DeviceInfo& device, Recipe& recipe) {
  require_no(launch_obstacle(footprint, device));
  if (footprint.local_bytes > device.local_bytes) recipe.paths.insert(Path::nvidia_large_local);
}

void limit_registers(const Footprint& footprint, const DeviceInfo& device, KernelBuilder& kernel) {
  if (device.vendor != Vendor::nvidia) return;
  const int64_t items = resident_groups(footprint, device) * round_up(footprint.group_size, device.wave_size);
  const int64_t granules = device.unit_registers / scheduled_items(items, device) / kRegisterGranule;
  if (granules * kRegisterGranule >= device.item_registers) return;
  kernel.option(concat("-cl-nv-maxrregcount=", granules * kRegisterGranule));
  kernel.only_hint_group_size();
}

}  // namespace clconv::core
