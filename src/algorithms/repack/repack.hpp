#pragma once

#include "algorithms/common/algorithm.hpp"

namespace clconv::core {

/// Copies the operands that Hopper's pipeline cannot address, such as NCHW ones, into the workspace with their channels
/// contiguous, and runs the pipeline on the copies. A configuration reads "channels+hopper/<configuration>".
/// "channels+igemm/<configuration>" is never offered, but checks the copies on any device.
extern const Algorithm kRepack;

}  // namespace clconv::core
