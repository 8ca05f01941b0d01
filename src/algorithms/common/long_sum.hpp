// How long a running sum may be. Where n terms are alike, so are their roundings, and their f32 sum is off by up to
// n * 2^-26. So the f32 bound allows 1,342 additions in a row: 1,024 in a block of terms, 128 more within a work-group,
// and 128 across work-groups. A kernel sets longer sums aside, with common/long_sum.cl.
#pragma once

#include <cstdint>

#include "algorithms/common/refusal.hpp"
#include "problem/conv.hpp"

namespace clconv::core {

/// How many partial sums may be added up plainly, within a work-group and again across them.
inline constexpr int64_t kPlainParts = 128;

/// How many across work-groups that add up no parts of their own.
inline constexpr int64_t kMostAccurateSplits = 2 * kPlainParts;

/// How many terms one running sum may take within the numerical contract; a power of two. Matrix units that truncate
/// as they add allow fewer.
int64_t accurate_terms(const Conv& conv, bool truncates = false);

/// For a sum that a kernel cannot set aside.
Obstacle inaccuracy(int64_t terms, int64_t most_terms);

/// For a loop that adds `turn_terms` to each running sum in a turn: the turns after which the sums are set aside, or 0
/// where they never get that long. `turns` may grow if they follow the sizes of a dynamic problem.
int64_t block_turns(int64_t most_terms, int64_t turn_terms, int64_t turns, bool may_grow = false);

/// The same for a loop that sums `part_terms` apart in each turn, and adds that to its totals.
int64_t block_parts(const Conv& conv, int64_t part_terms, int64_t parts);

/// Why such a part is too long.
Obstacle part_inaccuracy(int64_t part_terms, int64_t most_terms);

}  // namespace clconv::core
