// The list of algorithms, and the way from a kernel id to a recipe. It includes every family, and none includes it.
#pragma once

#include <span>
#include <string_view>

#include "algorithms/common/algorithm.hpp"

namespace clconv::core {

/// The last one takes every problem.
std::span<const Algorithm> algorithms();

/// All that a call needs, the bias gradient included. Throws Status::unsupported if the id is unknown or does not
/// apply, or if the recipe would pass the problem's workspace limit.
Recipe make_recipe(const Conv& conv, const DeviceInfo& device, std::string_view kernel_id);

}  // namespace clconv::core
