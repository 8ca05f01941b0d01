// Folding makes channels of the positions within each stride of x, which leaves a layer of stride 1 with a filter that
// many times shorter. So patches, and a filter that covers its input, become a GEMM, and the phases of a strided
// gradient become its columns.
//
// A band folds runs of y's positions too. That leaves a layer with many channels on both sides, whose filter is a band
// matrix of the taps, and which a matrix unit can multiply.
#pragma once

#include <vector>

#include "algorithms/expand/gather.hpp"

namespace clconv::core::rewrite {

struct Folding {
  int axes = 0;  // that are folded where they can be, from the width on
  int band = 1;  // positions of y in a run, along the width
};

struct Folded {
  Conv rest;
  std::vector<expand::Gather> gathers{};  // for the tensors that cannot be seen in their folded shape where they lie
};

std::vector<Folding> worthwhile_foldings(const Conv& conv);

/// Reserves the copies.
Folded fold(const Conv& conv, const Folding& folding, Recipe& recipe);

}  // namespace clconv::core::rewrite
