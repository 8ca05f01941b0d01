#pragma once

#include <algorithm>
#include <cstdint>

#include "problem/conv.hpp"

namespace clconv::core {

/// The workspace that candidates should stay within: the caller's limit, and never more than the three tensors and
/// 64 MiB. For a dynamic problem the tensors do not count.
inline int64_t workspace_budget(const Conv& conv) {
  const int64_t tensors = conv.dynamic ? 0 : conv.x.bytes() + conv.w.bytes() + conv.y.bytes();
  return std::min(conv.workspace_limit, tensors + (int64_t{63} << 20));
}

}  // namespace clconv::core
