#pragma once

#include "algorithms/common/algorithm.hpp"

namespace clconv::core {

/// One work-item an element of the result. It is slow, but takes every problem and no workspace.
extern const Algorithm kGeneralDirect;

}  // namespace clconv::core
