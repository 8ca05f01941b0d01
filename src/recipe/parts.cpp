#include "recipe/parts.hpp"

#include <algorithm>
#include <cmath>

#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

/// The work-groups of the busiest compute unit.
double unit_groups(int64_t groups, const DeviceInfo& device) { return product(ceil_div(groups, device.compute_units)); }

}  // namespace

std::optional<size_t> first_group_index(const SizesArgument& sizes) {
  const auto found = std::ranges::find(sizes.names, kFirstGroup);
  if (found == sizes.names.end()) return std::nullopt;
  return static_cast<size_t>(found - sizes.names.begin());
}

int64_t most_groups(int group_size, const DeviceInfo& device) {
  return std::max<int64_t>(device.launch_limits.items / group_size, 1);
}

int64_t part_groups_for(int64_t groups, int group_size, const std::optional<Estimate>& estimate,
                        const DeviceInfo& device) {
  int64_t most = most_groups(group_size, device);
  if (const double limit = device.launch_limits.seconds; estimate && estimate->seconds > limit) {
    // With less than a group for each unit, a part would take just as long.
    const double each = std::max(std::floor(unit_groups(groups, device) * limit / estimate->seconds), 1.0);
    most = std::min(most, static_cast<int64_t>(each) * device.compute_units);
  }
  return groups > most ? most : 0;
}

int64_t groups_at_once(const Launch& launch) {
  return launch.part_groups > 0 ? std::min(launch.part_groups, launch.groups) : launch.groups;
}

int64_t parts_of(const Launch& launch) {
  return launch.groups > 0 ? ceil_div(launch.groups, groups_at_once(launch)) : 0;
}

double longest_part_seconds(const Recipe& recipe, const DeviceInfo& device) {
  double longest = 0;
  for (const Launch& launch : recipe.launches) {
    if (!launch.estimate || launch.groups == 0) continue;
    const double share = unit_groups(groups_at_once(launch), device) / unit_groups(launch.groups, device);
    longest = std::max(longest, share * launch.estimate->seconds);
  }
  return longest;
}

}  // namespace clconv::core
