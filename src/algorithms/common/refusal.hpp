// The two ways to say no: `require` refuses a problem, and within a search, which tries thousands of configurations, a
// function returns an Obstacle.
#pragma once

#include <optional>
#include <string>

#include "base/error.hpp"
#include "device/device_info.hpp"

namespace clconv::core {

template <typename... Parts>
void require(bool condition, const Parts&... reason) {
  if (!condition) fail(Status::unsupported, reason...);
}

inline void require_path(const DeviceInfo& device, Path path) {
  require(device.can_use(path), "needs ", name_of(path), ", but ", device.state(path).obstacle);
}

/// Why a configuration does not fit, if it does not.
using Obstacle = std::optional<std::string>;

inline void require_no(const Obstacle& obstacle) {
  if (obstacle) fail(Status::unsupported, *obstacle);
}

/// Runs `attempt`, and goes on if it refuses.
template <typename Attempt>
void unless_refused(const Attempt& attempt) {
  try {
    attempt();
  } catch (const Error& error) {
    if (error.status() != Status::unsupported) throw;
  }
}

}  // namespace clconv::core
