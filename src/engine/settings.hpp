// An engine's options, with the environment's and the platform's defaults filled in.
#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>

#include "clconv/clconv.h"
#include "device/device_info.hpp"
#include "engine/probes.hpp"
#include "runtime/log.hpp"

namespace clconv::core {

/// As it stands, it keeps an engine off the disk and silent.
struct EngineSettings {
  std::string cache_dir{};
  uint64_t cache_limit_bytes = uint64_t{512} << 20;
  std::string dump_dir{};
  Log log{};
  bool starts_quickly = false;
  std::span<const Probe> probes = standard_probes();
  std::chrono::milliseconds probe_patience = std::chrono::seconds(30);
};

EngineSettings settings_from(const clconv_engine_options& options);

/// The device, or the stand-in that the options ask for, with the paths that they or CLCONV_DISABLE switch on or off,
/// and the limit of CLCONV_LAUNCH_LIMIT_US.
DeviceInfo device_from(const DeviceInfo& device, const clconv_engine_options& options);

/// The folder that this value of the option `cache_dir` gives, or "" for none.
std::string cache_folder(const char* option);

}  // namespace clconv::core
