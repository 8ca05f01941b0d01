#pragma once

#include "algorithms/common/algorithm.hpp"

namespace clconv::core {

/// Every pass and layout as a GEMM that gathers its operands as it goes. A configuration reads
/// "<unit>-<rows>x<columns>x<terms>-w<rows>x<columns>-s<stages>[-halo][-split<n>|-atomic<n>][-fixed]", as
/// docs/algorithms.md explains.
extern const Algorithm kImplicitGemm;

}  // namespace clconv::core
