// The boxes that a search tries.
#pragma once

#include <vector>

#include "algorithms/hopper/layout.hpp"

namespace clconv::core::hopper {

/// Those that cover the pixels well. Of `config`, only its parts of rows, its kind of halo and its doubling count.
std::vector<Box> boxes_for(Job job, const Config& config);

/// How many pixels of a box that follow each other in local memory are also neighbours in a plane of `tensor`, where
/// they are `steps` apart along depth, height and width.
int64_t planar_run(const Tensor& tensor, const Box& box, const AxisValues& steps);

}  // namespace clconv::core::hopper
