#include "algorithms/hopper/cost.hpp"

#include <algorithm>
#include <cmath>

#include "algorithms/common/cost_model.hpp"
#include "algorithms/hopper/source_cost.hpp"
#include "algorithms/hopper/store_cost.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::hopper {
namespace {

constexpr double kShiftAccesses = 3;  // of each word of a shifted tile

// Set from measurements; docs/performance.md says how.
constexpr double kStartClocks = 2500;     // building the maps, and the first copy's way
constexpr double kWarpgroupClocks = 350;  // for each to start and to end
constexpr double kTensorSlack = 1.22;     // busy tensor cores lower the clock
constexpr double kLocalSlack = 0.84;
constexpr double kJoinSlack = 1.05;  // over the whole, since it takes more registers
constexpr double kSpreadTapsSlack = 0.97, kSpreadPixelsSlack = 1.1;
constexpr double kCopyBytesPerClock = 65;  // into one compute unit
constexpr double kCopyStartClocks = 160;   // for a producer to start a copy
constexpr double kCopyLatencies = 2.2;     // load latencies from a stage's release to its next use
constexpr double kReleaseLag = 0.73;       // a stage is released only during the next one's multiplication
constexpr double kUseClocks = 150;         // the least, for its barriers and descriptors
constexpr double kStepClocks = 100;
constexpr double kCacheShare = 0.41;    // of the copies; compute units that ask together share one read
constexpr double kAmendingDrag = 0.05;  // of its time, that the multiplication loses
constexpr double kDragClocks = 100;     // and for each stage besides
constexpr double kGatheringDrag = 0.22;
constexpr double kPrologueWayShare = 0.75;  // of its time, for which a prologue holds up the ring

// Of the tensors' bytes, as much as memory has to move.
constexpr double kStreamedShare = 0.91, kRunsShare = 0.92, kGatheredShare = 1.11;

double joining_slack(const Job& job, const Config& config) {
  if (!config.spreads) return config.joins ? kJoinSlack : 1;
  return job.sum.taps_are_rows ? kSpreadTapsSlack : kSpreadPixelsSlack;
}

double memory_share(const Job& job, const Layout& layout) {
  if (layout.config.gatherers > 0) return kGatheredShare;
  const bool streams = job.streams.source || job.streams.factor || job.streams.result;
  return (streams ? kStreamedShare : 1) * (job.is_planar ? kRunsShare : 1);
}

/// A use is bound by the tensor cores, by local memory, by the copies, or by their latency over the rings' reach.
double use_clocks(const Job& job, const Layout& layout, double uses, double copied_bytes, double gather_clocks) {
  const double wgmmas = product(layout.config.warpgroups(), layout.slices);
  const double local_bytes = wgmmas * (kPartColumns + layout.part_rows) * kSliceBytes + copied_bytes +
                             kShiftAccesses * layout.shifted_tile_bytes +
                             (job.conv.prologue.is_present() ? 2 * layout.source_load_bytes / uses : 0);
  const double pixel_bytes = layout.stages_runs ? kRunBytes : product(layout.config.chunk, job.element_bytes());
  const double copy_clocks = copied_bytes * std::max(1 / kCopyBytesPerClock, kCopyPixelClocks / pixel_bytes);
  const double lag = layout.config.spaced_halo ? 1.0 / layout.config.box.h : kReleaseLag;
  const double held = layout.config.gatherers > 0 ? 1 : 0;  // a stage more, in the gathering warps' registers
  const double source_reach = layout.source_reach(layout.source_stages, uses) + held * uses - layout.source_lead;
  const double factor_reach = layout.factor_stages - 1 + (job.sum.taps_are_rows ? held : 0) + layout.source_lead;
  const double reach = (layout.config.resident ? source_reach : std::min(factor_reach, source_reach)) - lag;
  const double gathering = gather_clocks / uses;
  const double amending = amend_clocks(job, layout);
  const double team_uses = uses * layout.config.teams;  // from one stage of a team to its next
  const double amended_reach = layout.source_reach(layout.source_stages, uses) - kReleaseLag;
  const double changing = prologue_clocks(job, layout), holding = amending - (1 - kPrologueWayShare) * changing;
  const double amended_way = amending == 0 ? 0 : kCopyLatencies * kLoadLatencyClocks + copy_clocks + holding;
  return longest_of({kTensorSlack * wgmmas * layout.part_rows / 2, kLocalSlack * local_bytes / kLocalBytesPerClock,
                     copy_clocks, (kCopyLatencies * kLoadLatencyClocks + copy_clocks) / reach,
                     kUseClocks + kStepClocks / uses + shift_clocks(layout), amending / team_uses, gathering,
                     kCopyStartClocks * std::max<double>(layout.source_blocks / uses,
                                                         layout.config.column_parts * layout.config.halves()),
                     amended_way / amended_reach}) +
         kGatheringDrag * gathering + (changing == 0 ? 0 : kAmendingDrag * changing / team_uses + kDragClocks / uses);
}

}  // namespace

Estimate pipeline_estimate(const Job& job, const Layout& layout, const DeviceInfo& device) {
  const int splits = layout.config.splits, stored_splits = layout.config.stored_splits();
  const bool joins = layout.config.joins;
  const Correlation& sum = job.sum;

  // The uses of the longest tile, and the share of them that an average one has where phases have fewer taps.
  const double height_taps = std::ceil(ratio(sum.axes[1].terms, sum.axes[1].term_period()));
  const double step_uses =
      sum.taps_are_rows ? 1 : layout.wide_taps * height_taps / std::min(height_taps, product(layout.use_taps));
  const double tile_uses = std::ceil(ratio(layout.steps, splits)) * step_uses;
  const double mean_share = sum.taps_are_rows ? 1 : sum.mean_terms() / product(sum.phase_terms());

  const double tiles = product(layout.tiles, splits), waves = std::ceil(tiles / device.compute_units);
  const double copied_bytes =
      layout.factor_stage_bytes() / (layout.config.resident ? waves : 1) + layout.source_load_bytes / step_uses;
  const double unit_uses = tile_uses * (1 + (waves - 1) * mean_share);
  const double result_bytes =
      product(job.conv.result().elements(), stored_splits > 1 ? 4 * stored_splits : bytes_of(sum.result.type));
  const double joint_bytes = joins ? layout.joints().bytes() : 0;
  const Gathering gathering = gathering_of(job, layout);
  const double fetched_bytes = kCacheShare * copied_bytes + gathering.bytes / step_uses;
  const Work work{.busy_clocks = unit_uses * use_clocks(job, layout, step_uses, copied_bytes, gathering.clocks) +
                                 waves * ending_clocks(job, layout, waves) + amend_clocks(job, layout),
                  .cache_bytes = tiles * tile_uses * mean_share * fetched_bytes + result_bytes + 2 * joint_bytes,
                  .memory_bytes = memory_share(job, layout) * tensor_bytes(job.conv) +
                                  (stored_splits > 1 ? result_bytes : joint_bytes)};
  return joining_slack(job, layout.config) * estimate_of(work, device) +
         launch_time((kStartClocks + kWarpgroupClocks * layout.config.warpgroups()) / device.clock_hz);
}

}  // namespace clconv::core::hopper
