// Launches at another size for the programs of a manifest of version 1. Those were made by clconv 0.1.0, whose
// kernels take other arguments than today's, but the same work-groups, workspace and numbers.
#pragma once

#include <optional>
#include <vector>

#include "engine/manifest.hpp"

namespace clconv::core {

/// `dumped` and `wanted` are today's recipes of the manifest's kernel, for its own problem and for the other. Gives
/// none unless `wanted` needs no other programs, and `dumped` accounts for every number in the manifest.
std::optional<std::vector<Launch>> old_launches(const Manifest& manifest, const Recipe& dumped, const Recipe& wanted);

}  // namespace clconv::core
