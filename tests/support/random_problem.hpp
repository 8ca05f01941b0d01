// Random valid problems, small enough to check whole. A seed gives the same problem on every platform.
#pragma once

#include <cstdint>

#include "problem/problem.hpp"

namespace clconv::test {

/// Any rank, operation, pass, type, layout, view and epilogue. Half may have neighbouring operators fused in, and half
/// of those with bytes are quantised.
core::Problem random_problem(uint64_t seed);

/// One that tensor-core kernels take: f16, bf16, byte or tf32 operands, with channels in multiples of 16 bytes.
core::Problem random_matrix_problem(uint64_t seed, core::Layout layout = core::Layout::nhwc);

}  // namespace clconv::test
