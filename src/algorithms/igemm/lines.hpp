// The sums of a tile's lines, its rows and its columns, with which igemm/zero_points.cl takes out the zero points.
#pragma once

#include "algorithms/igemm/layout.hpp"

namespace clconv::core::igemm {

/// For a quantised problem whose operands are staged: fills in their `lines`, and adds to the footprint.
void plan_lines(const Conv& conv, const Correlation& sum, bool has_gaps, GroupLayout& layout);

/// What the lines cost a work-item in each stage, and what each of its sums costs after the loop.
double line_instructions(const GroupLayout& layout);
double removal_instructions(const GroupLayout& layout);

/// Adds the zero points as arguments, sets the parameters that they and the lines need, and notes the paths.
void describe_lines(const Conv& conv, const GroupLayout& layout, const DeviceInfo& device, KernelBuilder& kernel,
                    Recipe& recipe);

}  // namespace clconv::core::igemm
