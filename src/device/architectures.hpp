// What the vendors document about each GPU architecture. It serves real devices and named targets alike.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "device/device_info.hpp"

namespace clconv::core {

/// One compute unit.
struct UnitFigures {
  int wave_size;
  int items;
  int kilo_registers;
  int item_registers;
  int local_kib;
  int fmas;
  int matrix_fmas;
};

/// One card of the architecture. Others are scaled from it by their number of units.
struct CardFigures {
  std::string_view name;
  int units;
  int megahertz;
  double memory_terabytes_per_second;
  double cache_terabytes_per_second;
  int cache_mib;
};

struct GroupLimits {
  int items;
  int local_kib;
  int large_local_kib = 0;
};

struct Architecture {
  std::string_view name;
  Vendor vendor;
  AmdFamily amd_family;
  GroupLimits group;
  UnitFigures unit;
  CardFigures card;
};

/// Oldest first for each vendor.
std::span<const Architecture> architectures();

/// Null if there is none of that name.
const Architecture* find_architecture(std::string_view name);

/// 86 for "sm_86", and 0 for a name of another form.
int compute_capability(std::string_view architecture);

/// A device with portable OpenCL C 1.2 alone.
DeviceInfo portable_device();

/// The architecture's own card, with every path that it has under its vendor's driver.
DeviceInfo typical_device(const Architecture& architecture);

}  // namespace clconv::core
