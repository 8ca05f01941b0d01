// A deterministic split reduction with no second launch: each split leaves its sums in the workspace, and the last to
// arrive adds them up and stores the result. It pays where the splits are few.
#pragma once

#include "algorithms/common/conv_kernel.hpp"
#include "algorithms/common/refusal.hpp"

namespace clconv::core {

/// Where the splits meet; see matrix/join.cl.
struct Joints {
  int64_t count = 0;  // one for each part of the result
  int64_t splits = 1;
  int items = 0;  // that hold a part
  int item_sums = 0;
  bool are_spread = false;  // the splits wait for each other, and each adds up a share

  /// Of the partial sums and marks.
  double bytes() const;
};

Obstacle join_obstacle(const Conv& conv, const Joints& joints, const DeviceInfo& device);

/// Reserves the workspace, adds it and the ticket as arguments, sets the parameters of matrix/join.cl, and notes the
/// path.
void add_joints(const Conv& conv, const Joints& joints, const DeviceInfo& device, KernelBuilder& kernel,
                Recipe& recipe);

/// From the end of a part's last split to its sum. `neighbours` is how many joints a work-group takes at once.
double join_clocks(const Joints& joints, int neighbours = 1);

}  // namespace clconv::core
