#pragma once

#include "algorithms/common/algorithm.hpp"

namespace clconv::core {

/// One work-item an element of the result. It is slow, but takes every problem and no workspace.
extern const Algorithm kGeneralDirect;

/// With every size as data, so that one program serves all layers of the same types and epilogue. It is never proposed.
inline constexpr std::string_view kAnySizeKernel = "direct/general-any";

}  // namespace clconv::core
