// All that an engine has compiled, probed and tuned, on its way to another engine.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "engine/engine.hpp"

namespace clconv::core {

struct BundleCounts {
  size_t programs = 0, verdicts = 0, tuned_problems = 0;
  size_t passed_over = 0;  // of all three kinds
};

/// Waits for the end of a quick start.
std::string export_bundle(Engine& engine);

/// Keeps what is for the engine in memory. If it throws, nothing has changed.
BundleCounts import_bundle(Engine& engine, std::string_view bytes);

}  // namespace clconv::core
