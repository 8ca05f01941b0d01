// How many candidates the tuner compiles at once. Some drivers compile side by side, and others, such as NVIDIA's, one
// program at a time. A compilation cannot be stopped, so a batch is only as large as the pace so far can afford.
#pragma once

#include <algorithm>
#include <cstddef>

#include "base/arithmetic.hpp"

namespace clconv::core {

class BatchPace {
 public:
  size_t affordable(double seconds_left, size_t most) const {
    return static_cast<size_t>(std::clamp(kShareOfTimeLeft * seconds_left / candidate_seconds_, 1.0, product(most)));
  }

  /// Candidates that came from a cache say nothing about the next ones, which may not.
  void note(double batch_seconds, size_t compiled_candidates) {
    if (compiled_candidates > 0) candidate_seconds_ = std::max(batch_seconds / product(compiled_candidates), 1e-6);
  }

 private:
  static constexpr double kShareOfTimeLeft = 0.75;
  double candidate_seconds_ = 0.6;
};

}  // namespace clconv::core
