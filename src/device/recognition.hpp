// From what drivers report to what clconv knows, with no OpenCL call, so that it is tested without the cards.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "device/device_info.hpp"

namespace clconv::core {

enum class DeviceKind { other, cpu, gpu };

/// A driver's answers about one device. A number that it does not give is 0.
struct DriverReport {
  std::string name, platform, driver, extensions;
  std::string version, language_version;  // such as "OpenCL 3.0 CUDA" and "OpenCL C 1.2"
  DeviceKind kind = DeviceKind::other;
  bool shares_host_memory = false;
  int compute_units = 0;
  int megahertz = 0;
  int max_group_size = 0;
  int vector_floats = 0;
  int64_t local_bytes = 0;
  int64_t max_buffer_bytes = 0;
  int64_t cache_bytes = 0;

  // From the vendors' attribute queries.
  int compute_capability = 0;  // NVIDIA: 86 for 8.6
  bool has_watchdog = false;   // NVIDIA
  int wave_size = 0;           // AMD's wavefront, or Intel's smallest sub-group
  std::string board_name;      // AMD, whose `name` is the architecture's
  uint32_t ip_version = 0;     // Intel

  bool has_extension(std::string_view extension) const;
};

/// Why clconv cannot use the device at all; empty if it can.
std::string obstacle_of(const DriverReport& report);

/// A known card under its vendor's own driver gets its architecture's figures and paths. Any other is portable.
DeviceInfo recognise(const DriverReport& report);

/// The index of the device that `selector` means, as find_device() describes it. Throws if there is none.
size_t select_device(std::span<const DriverReport> reports, std::string_view selector);

}  // namespace clconv::core
