#include "algorithms/common/workspace.hpp"

#include <algorithm>
#include <cmath>

#include "algorithms/common/refusal.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {

int64_t workspace_budget(const Conv& conv) {
  const int64_t tensors = conv.dynamic ? 0 : conv.x.bytes() + conv.w.bytes() + conv.y.bytes();
  return std::min(conv.workspace_limit, tensors + (int64_t{63} << 20));
}

int64_t workspace_room(const Conv& conv, const DeviceInfo& device) {
  return std::min(conv.workspace_limit, device.max_buffer_bytes);
}

int64_t turns_for(const Conv& conv, const DeviceInfo& device, const std::function<double(int64_t)>& bytes_for) {
  constexpr double kTurnLaunches = 75;  // that it takes to write and read the workspace of a turn, at least
  constexpr double kWorthwhileShare = 0.75;
  const double room = product(workspace_room(conv, device)), whole = bytes_for(1);
  int64_t turns = 1;
  if (whole > room) {
    turns = static_cast<int64_t>(std::min(std::ceil(whole / std::max(room, 1.0)), product(kMostTurns + 1)));
    while (turns <= kMostTurns && bytes_for(turns) > room) ++turns;
    require(turns <= kMostTurns, "needs more workspace than the ", conv.workspace_limit,
            " bytes that it may use, even in parts");
  }

  const double least = kTurnLaunches * device.launch_seconds * device.memory_bytes_per_second / 2;
  const auto affords_more = [&] {
    const double bytes = bytes_for(turns);
    if (turns == kMostTurns || bytes <= kModestWorkspaceBytes) return false;
    const double next = bytes_for(turns + 1);
    return next >= least && next <= room && bytes_for(2 * turns) < kWorthwhileShare * bytes;
  };
  while (conv.has_default_workspace && affords_more()) ++turns;
  return turns;
}

}  // namespace clconv::core
