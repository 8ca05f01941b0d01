#pragma once

#include "algorithms/common/algorithm.hpp"

namespace clconv::core {

/// f32 through CLBlast's GEMM, which carries tuned parameters for many cards. "direct" reads a 1x1 layer's input where
/// it lies, and "im2col" unfolds any other, a bounded chunk at a time.
extern const Algorithm kClblastGemm;

}  // namespace clconv::core
