// The work that is done once for a constant filter.
#pragma once

#include <cstdint>

#include "problem/problem.hpp"
#include "runtime/launcher.hpp"

namespace clconv::core {

struct Preparation {
  int64_t bytes = 0;                   // that it writes; 0 if the filter is not constant
  const Launcher* launcher = nullptr;  // none for a plain copy

  /// From Role::w to Role::prepared_w.
  void enqueue(const Bindings& bindings, Relay& relay, bool is_last) const;
};

/// For kernels that read the filter as it is. The copy lets the application release its own in either case.
Preparation plain_copy_for(const Problem& problem);

/// Whether a filter that one recipe has prepared serves the other.
bool prepare_alike(const Recipe& one, const Recipe& other);

}  // namespace clconv::core
