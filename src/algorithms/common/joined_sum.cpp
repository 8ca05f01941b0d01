#include "algorithms/common/joined_sum.hpp"

#include <algorithm>
#include <cmath>

#include "algorithms/common/cost_model.hpp"
#include "algorithms/common/instructions.hpp"
#include "algorithms/common/long_sum.hpp"
#include "algorithms/common/workspace.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

constexpr int kMarkBytes = 128;
constexpr int64_t kMostJoinedSplits = 64;
constexpr int64_t kOtherBytes = 1 << 20;  // that the kernel may need of the workspace besides

// Set from measurements; docs/performance.md says how.
constexpr double kArrivalLatencies = 3;  // for the sums to be seen, and for the count
constexpr double kSpreadReads = 24;      // that a work-item has on their way at once

double split_bytes(const Joints& joints) { return kWordBytes * product(joints.items, joints.item_sums); }

}  // namespace

double Joints::bytes() const { return product(count) * (kMarkBytes + product(splits) * split_bytes(*this)); }

Obstacle join_obstacle(const Conv& conv, const Joints& joints, const DeviceInfo& device) {
  if (!emulates_counters(device) && !device.can_use(Path::nvidia_join)) return "needs nvidia-join to join its splits";
  const int64_t most = joints.are_spread ? kMostAccurateSplits : kMostJoinedSplits;
  if (joints.splits < 2 || joints.splits > most) return concat("joins from 2 to ", most, " splits");
  if (joints.item_sums % 4 != 0) return "joins only parts of a multiple of 4 sums";
  if (conv.dynamic) return "joins splits in a workspace of one size, which dynamic=1 forbids";
  if (joints.bytes() + kOtherBytes > product(workspace_budget(conv)))
    return "has too little workspace to join its splits";
  return {};
}

void add_joints(const Conv& conv, const Joints& joints, const DeviceInfo& device, KernelBuilder& kernel,
                Recipe& recipe) {
  require_no(join_obstacle(conv, joints, device));
  kernel.size("JOINTS", joints.count);
  kernel.define("JOINT_ITEMS", joints.items);
  kernel.define("JOINT_SUMS", joints.item_sums);
  describe_counters(Path::nvidia_join, device, kernel, recipe);
  kernel.cover(joints.bytes());
  kernel.argument(BufferArgument{Role::workspace, sum_type(conv.operand_type()),
                                 recipe.reserve(static_cast<int64_t>(joints.bytes()))});
  kernel.argument(Ticket{});
}

double join_clocks(const Joints& joints, int neighbours) {
  if (joints.are_spread) {
    const double rounds = std::ceil(std::max(product(joints.splits), joints.item_sums / 4.0) / kSpreadReads);
    return (kArrivalLatencies + rounds) * kLoadLatencyClocks +
           2 * neighbours * split_bytes(joints) / kUnitCacheBytesPerClock;
  }
  const double reads = product(joints.splits) - 1;
  return (kArrivalLatencies + reads) * kLoadLatencyClocks +
         (1 + reads) * neighbours * split_bytes(joints) / kUnitCacheBytesPerClock;
}

}  // namespace clconv::core
