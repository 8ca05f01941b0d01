#pragma once

#include "problem/conv.hpp"
#include "recipe/recipe.hpp"

namespace clconv::core {

/// Appends the launches that sum the bias gradient, within what the recipe leaves of the workspace limit.
void append_bias_gradient(const Conv& conv, const BiasGradient& gradient, const DeviceInfo& device, Recipe& recipe);

}  // namespace clconv::core
