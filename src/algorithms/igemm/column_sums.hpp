// The sums of a constant filter's columns, which are prepared behind its copy; see igemm/column_sums.cl.
#pragma once

#include "algorithms/igemm/layout.hpp"

namespace clconv::core::igemm {

/// Whether the filter is constant, and each row meets all of it.
bool can_prepare_column_sums(const Conv& conv, const Correlation& sum);

/// If the layout has them, appends the launch that prepares the filter, and tells `kernel` where the sums lie.
void describe_column_sums(const Conv& conv, const Correlation& sum, const GroupLayout& layout, const DeviceInfo& device,
                          KernelBuilder& kernel, Recipe& recipe);

}  // namespace clconv::core::igemm
