#pragma once

#include "algorithms/algorithm.hpp"

namespace clconv::core {

/// Every pass and layout as a GEMM that gathers its operands as it goes. A configuration reads
/// "<unit>-<rows>x<columns>x<terms>-w<rows>x<columns>-s<stages>[-split<n>][-fixed]": the work-group's tile, the part
/// of it that one work-item or wave holds, and whether image sizes are compiled in.
extern const Algorithm kImplicitGemm;

}  // namespace clconv::core
