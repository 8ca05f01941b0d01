// Which elements to check in a tensor that is too large to check whole.
#pragma once

#include <cstdint>
#include <vector>

#include "problem/tensor.hpp"

namespace clconv::core {

/// Up to `count` distinct positions, in order and as index_at counts them: corners, elements near a border and elements
/// from anywhere. A tensor with no more elements than that gives them all.
std::vector<int64_t> sample_positions(const Tensor& tensor, int64_t count, uint64_t seed);

}  // namespace clconv::core
