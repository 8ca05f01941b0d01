#pragma once

#include "algorithms/common/algorithm.hpp"

namespace clconv::core {

/// Copies operands into the workspace, and runs Hopper's pipeline or the implicit GEMM on the copies. A configuration
/// reads "<way>+hopper/<configuration>" or "<way>+igemm/<configuration>", and the ways are:
///
///   channels  each operand that the copy engine cannot address, with its channels contiguous
///   filter    the filter alone
///   images    the operands of a weight gradient in tf32, with their images contiguous
///   bf16x3    f32 operands, as triples of bf16
///
/// Only the last is offered with the implicit GEMM, but that checks the copies of all on any device.
extern const Algorithm kRepack;

}  // namespace clconv::core
