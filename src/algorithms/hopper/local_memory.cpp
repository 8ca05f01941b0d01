#include "algorithms/hopper/local_memory.hpp"

#include <algorithm>

#include "algorithms/common/long_sum.hpp"
#include "algorithms/common/shift.hpp"
#include "algorithms/hopper/operands.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::hopper {
namespace {

constexpr int kReservedBytes = 512 + kSwizzlePeriod;  // for the barriers, and for aligning the array
constexpr int kMostStages = 12;
constexpr int64_t kGatheringBytes = 160 << 10;  // of local memory, which leave the first-level cache enough
constexpr int kGatheredUses = 3;                // that the factor is copied ahead beside a gathered source

// A compute unit's memory is local up to one of these sizes, of which it keeps a part. The rest is its first-level
// cache.
constexpr int64_t kCacheAndLocalBytes = 256 << 10, kSystemBytes = 1 << 10;
constexpr std::array kCarveOutsKib = {64, 100, 132, 164, 196, 228};

int64_t carve_out(int64_t local_bytes) {
  const auto holds = [&](int64_t kib) { return kib << 10 >= local_bytes + kSystemBytes; };
  return int64_t{*std::ranges::find_if(kCarveOutsKib.begin(), kCarveOutsKib.end() - 1, holds)} << 10;
}

/// Each line that a gathering warp is reading takes one of the first-level cache. So that keeps all but what a few
/// stages need.
int64_t local_budget(const Job& job, const Layout& layout, int64_t other_bytes) {
  const int gatherers = layout.config.gatherers;
  if (gatherers == 0) return job.local_bytes;
  const int64_t sources = std::max<int64_t>(2, ceil_div(gatherers, layout.step_shares));
  const int64_t factors = layout.config.resident ? layout.tile_uses : job.sum.taps_are_rows ? sources : kGatheredUses;
  const int64_t needed = other_bytes + sources * layout.source_stage_bytes + factors * layout.factor_stage_bytes();
  return std::min(carve_out(std::max(needed, kGatheringBytes)) - kSystemBytes, job.local_bytes);
}

/// Whether each stage of the source comes from memory, and meets one of a filter that stays in the cache.
bool has_far_source(const Job& job, const Config& config) {
  return (job.streams.source || job.streams.result) && has_one_filter(job) && job.conv.taps() == 1 &&
         !is_shifted(job.conv) && !is_amended(job.conv) && config.gatherers == 0 && !config.resident;
}

/// Gives the factor's ring what the source's leaves, so that both reach equally far ahead.
Obstacle lay_out_rings(const Job& job, Layout& layout) {
  const Config& config = layout.config;
  const int64_t other_bytes = kReservedBytes + int64_t{layout.maps()} * kMapBytes +
                              int64_t{2} * layout.shifted_tile_bytes +
                              int64_t{config.warpgroups()} * (layout.staging_bytes + layout.tops_bytes);
  const int64_t free_bytes = local_budget(job, layout, other_bytes) - other_bytes;
  const int amended_stages = job.conv.prologue.is_present() ? config.teams : 0;  // neither filling nor ready
  const bool gathers_both = config.gatherers > 0 && job.sum.taps_are_rows;
  const auto room_beside = [&](int64_t sources) {
    return (free_bytes - sources * layout.source_stage_bytes) / layout.factor_stage_bytes();
  };
  int64_t best_reach = 0;
  for (int sources = 2 + amended_stages; sources <= kMostStages; ++sources) {
    if (sources % config.teams != 0) continue;  // a team must see every turn of its stages' barriers
    if (sources * layout.step_shares < config.gatherers) continue;  // and a gathering warp every second
    const int64_t room = room_beside(sources);
    const int64_t factors = config.resident ? layout.tile_uses
                            : gathers_both  ? sources
                                            : std::clamp<int64_t>(room, 2, kMostStages);
    const auto source_reach = static_cast<int64_t>(layout.source_reach(sources - amended_stages, layout.uses)) + 1;
    const int64_t reach = config.resident ? source_reach : std::min(factors, source_reach);
    if (factors > room || reach <= best_reach) continue;
    best_reach = reach;
    layout.source_stages = sources;
    layout.factor_stages = static_cast<int>(factors);
  }
  if (best_reach == 0) return "does not fit two stages into local memory";
  if (has_far_source(job, config) && layout.source_stages < kMostStages && room_beside(layout.source_stages + 1) > 2) {
    layout.source_lead = 1;
    layout.factor_stages = static_cast<int>(std::min<int64_t>(room_beside(++layout.source_stages), kMostStages));
  }
  layout.local_bytes = other_bytes + int64_t{layout.source_stages} * layout.source_stage_bytes +
                       int64_t{layout.factor_stages} * layout.factor_stage_bytes();
  return {};
}

}  // namespace

/// Where the f32 bound has sums set aside often, they go to local memory if there is room.
Obstacle share_out_local_memory(const Job& job, Layout& layout) {
  const int64_t step_terms = int64_t{layout.uses} * layout.slices * kSliceBytes / job.element_bytes();
  const bool may_grow = job.conv.dynamic && job.sum.taps_are_rows;
  const int64_t split_steps = ceil_div(layout.steps, layout.config.splits);
  layout.block_steps = block_turns(accurate_terms(job.conv, true), step_terms, split_steps, may_grow);
  if (layout.block_steps > 0 && job.conv.has_f32_bound && !may_grow &&
      split_steps <= kPlainParts * layout.block_steps) {
    layout.tops_bytes = layout.part_rows * kPartColumns * bytes_of(Type::bf16);
    if (!lay_out_rings(job, layout)) return {};
    layout.tops_bytes = 0;
  }
  return lay_out_rings(job, layout);
}

int64_t cache_bytes_beside(int64_t local_bytes) { return kCacheAndLocalBytes - carve_out(local_bytes); }

}  // namespace clconv::core::hopper
