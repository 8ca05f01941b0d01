#pragma once

#include <string>

#include "engine/engine.hpp"

namespace clconv::core {

struct SelftestReport {
  bool passed = true;
  std::string text;
};

/// Checks the portable kernels, and each path that the device has and that is switched on.
SelftestReport selftest(Engine& engine);

}  // namespace clconv::core
