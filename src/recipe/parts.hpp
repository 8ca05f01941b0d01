// A launch that is too long or too large is enqueued in parts, each a range of its work-groups. The kernel learns where
// the range starts from a member of its sizes, so every group does what it would have done, and the bits stay the same.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "recipe/recipe.hpp"

namespace clconv::core {

/// The member, which cl_kernels/common/parts.cl reads.
inline constexpr std::string_view kFirstGroup = "first_group";

/// Its index in the sizes, if the kernel has it.
std::optional<size_t> first_group_index(const SizesArgument& sizes);

/// The most groups of this size that the driver takes at once.
int64_t most_groups(int group_size, const DeviceInfo& device);

/// What Launch::part_groups must be on the device.
int64_t part_groups_for(int64_t groups, int group_size, const std::optional<Estimate>& estimate,
                        const DeviceInfo& device);

/// Of its largest part, which may be the whole.
int64_t groups_at_once(const Launch& launch);

/// How often it is enqueued.
int64_t parts_of(const Launch& launch);

/// By the cost model. No part is shorter than one work-group, so this can still pass the device's limit.
double longest_part_seconds(const Recipe& recipe, const DeviceInfo& device);

}  // namespace clconv::core
