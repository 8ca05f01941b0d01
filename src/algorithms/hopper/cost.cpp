#include "algorithms/hopper/cost.hpp"

#include <algorithm>
#include <cmath>

#include "algorithms/common/cost_model.hpp"
#include "algorithms/common/input.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::hopper {
namespace {

constexpr double kGatherAccesses = 3;  // of each word of a shifted tile

// Set from measurements; docs/performance.md says how.
constexpr double kStartClocks = 2500;     // building the maps, and the first copy's way
constexpr double kWarpgroupClocks = 350;  // for each to start and to end
constexpr double kTensorSlack = 1.15;     // busy tensor cores lower the clock
constexpr double kLocalSlack = 1;
constexpr double kJoinSlack = 1.05;        // over the whole, since it takes more registers
constexpr double kCopyBytesPerClock = 56;  // into one compute unit
constexpr double kCopyPixelClocks = 1.4;   // however short the pixel's chunk
constexpr double kCopyLatencies = 2;       // load latencies from a stage's release to its next use
constexpr double kReleaseLag = 0.7;        // a stage is released only during the next one's multiplication
constexpr double kUseClocks = 150;         // the least, for its barriers and descriptors
constexpr double kStepClocks = 100;
constexpr double kCacheShare = 0.6;  // of the copies; compute units that ask together share one read
constexpr double kStoreClocks = 400;
constexpr double kBoxRowClocks = 3;
constexpr double kElementRowClocks = 6;
constexpr double kVectorShare = 0.5;                      // of those, that the elements of a vector spend together
constexpr double kFoldClocks = 600, kFoldRowClocks = 10;  // more, for a part that meets a padding mode
constexpr double kShortRunCost = 12;
constexpr double kStridedCost = 4;
constexpr double kGatherRunClocks = 250;
constexpr double kAmendClocks = 130;        // of a stage, for its barriers and its fence
constexpr double kPrologueClocks = 400;     // more, until its changed elements have landed
constexpr double kAffineClocks = 200;       // for the scales and shifts of each image of each copy
constexpr double kRunClocks = 320;          // to find a run's pixels, and to wait for them
constexpr double kImageTurnClocks = 35;     // to find a vector, where the lines of several images alternate
constexpr double kInstructionClocks = 1.1;  // of a warp that has its scheduler nearly to itself
constexpr double kPaddingClocks = 450;      // for the repeated pixels of a stage to arrive
constexpr double kPaddingCopyClocks = 300;  // to see whether a copy has any
constexpr double kPaddingTurnClocks = 200;  // for each pixel that a work-item looks at
constexpr double kPaddingPixelClocks = 35;  // for each that is fetched
constexpr double kAmendingDrag = 0.05;      // of its time, that the multiplication loses
constexpr double kDragClocks = 100;         // and for each stage besides
constexpr double kPrologueWayShare = 0.75;  // of its time, for which a prologue holds up the ring
constexpr int kVectorElements = 8;

/// For which the amending warps repeat the padding of a stage, on average.
double padding_clocks(const Job& job, const Layout& layout) {
  if (job.conv.pad_mode == PadMode::zeros) return 0;
  double inner_stages = 1, inner_pixels = 1;
  for (int index = 0; index < 3; ++index) {
    if (!job.sum.axes[index].padded) continue;
    const bool has_both_ends = index == 1 || (index == 2 && layout.config.wide_halo);
    inner_stages *= 1 - std::min(1.0, ratio(has_both_ends ? 2 : 1, layout.boxes[2 - index]));
    inner_pixels *= 1 - std::min(1.0, ratio(1, job.conv.axes[index].out));
  }
  const double pixels = ratio(layout.source_load_bytes, layout.config.chunk * bytes_of(job.sum.source.type));
  const double turns = layout.source_maps * std::ceil(pixels / layout.source_maps / layout.amenders);
  return kPaddingCopyClocks * layout.source_maps + (1 - inner_stages) * (kPaddingClocks + kPaddingTurnClocks * turns) +
         (1 - inner_pixels) * kPaddingPixelClocks * pixels;
}

double prologue_clocks(const Job& job, const Layout& layout) {
  if (!job.conv.prologue.is_present()) return 0;
  const double turn_clocks = kInstructionClocks * kVectorElements * prologue_instructions(job.conv) +
                             (layout.config.box.n > 1 ? kImageTurnClocks : 0);
  const double runs_clocks = layout.part_runs * (kRunClocks + layout.run_turns * turn_clocks);
  return kPrologueClocks + layout.prologue_parts() * ((job.conv.prologue.affine ? kAffineClocks : 0) + runs_clocks);
}

/// For which the amending warps hold a stage of the source.
double amend_clocks(const Job& job, const Layout& layout) {
  return layout.amenders == 0 ? 0 : kAmendClocks + padding_clocks(job, layout) + prologue_clocks(job, layout);
}

/// A warp gathers a shifted tile in runs of a line's pixels, one after the other.
double gather_clocks(const Layout& layout) {
  if (layout.shifted_tile_bytes == 0) return 0;
  const Config& config = layout.config;
  const int64_t runs = ceil_div(config.box.w, layout.longest_run()) * config.box.h * config.box.n * config.row_parts;
  return kGatherRunClocks * product(ceil_div(runs, 4 * config.warpgroups()));
}

/// On average. A work-group with few tiles cannot make up for a slow one.
double fold_clocks(const Job& job, const Layout& layout, double waves) {
  if (!job.fold.is_present()) return 0;
  double inner = 1;
  for (int index = 0; index < 3; ++index) inner *= job.fold.axes[index].inner_share(layout.boxes[2 - index]);
  return (1 - inner + inner / waves) * (kFoldClocks + kFoldRowClocks * layout.part_rows);
}

double store_clocks(const Job& job, const Layout& layout) {
  const Shuffle& shuffle = job.sum.shuffle;
  if (layout.stores_boxes) {
    const double boxes = shuffle.deals_result() ? ratio(kPartColumns, shuffle.run) : 1;
    return kStoreClocks + (kBoxRowClocks + kCopyPixelClocks * (boxes - 1)) * layout.part_rows;
  }

  // Unless it is channels-last or split, a result is written in runs of the box's width, or with a stride not even
  // that.
  const Box& box = layout.config.box;
  const Correlation& sum = job.sum;
  const bool in_runs = layout.config.stored_splits() == 1 && !shuffle.deals_result() &&
                       sum.result.dims[sum.taps_are_rows ? kOuter : kChannel].stride != 1;
  const bool along_height = sum.axes[2].rows == 1;
  const bool strided = sum.taps_are_rows ? job.conv.taps() > 1 : sum.axes[along_height ? 1 : 2].row_period() > 1;
  const bool skips_subpixels = shuffle.is_in(Pass::fwd) && job.result_vector < shuffle.side;
  const int run = sum.taps_are_rows ? kLargestSide : !along_height ? box.w : box.line() == 1 ? box.h : 1;
  const double scatter = !in_runs ? 1 : 1 + kShortRunCost / run + (strided || skips_subpixels ? kStridedCost : 0);
  const double row_clocks = kElementRowClocks * (1 - kVectorShare + kVectorShare / job.result_vector);
  return kStoreClocks + row_clocks * layout.part_rows * layout.config.warpgroups() * scatter;
}

/// A use is bound by the tensor cores, by local memory, by the copies, or by their latency over the rings' reach.
double use_clocks(const Job& job, const Layout& layout, double uses, double copied_bytes) {
  const double wgmmas = product(layout.config.warpgroups(), layout.slices);
  const double local_bytes = wgmmas * (kPartColumns + layout.part_rows) * kSliceBytes + copied_bytes +
                             kGatherAccesses * layout.shifted_tile_bytes +
                             (job.conv.prologue.is_present() ? 2 * layout.source_load_bytes / uses : 0);
  const double pixel_bytes = product(layout.config.chunk, bytes_of(job.sum.source.type));
  const double copy_clocks = copied_bytes * std::max(1 / kCopyBytesPerClock, kCopyPixelClocks / pixel_bytes);
  const double reach =
      std::min<double>(layout.factor_stages - 1, layout.source_reach(layout.source_stages, uses)) - kReleaseLag;
  const double amending = amend_clocks(job, layout);
  const double team_uses = uses * layout.config.teams;  // from one stage of a team to its next
  const double amended_reach = layout.source_reach(layout.source_stages, uses) - kReleaseLag;
  const double changing = prologue_clocks(job, layout), holding = amending - (1 - kPrologueWayShare) * changing;
  const double amended_way = amending == 0 ? 0 : kCopyLatencies * kLoadLatencyClocks + copy_clocks + holding;
  return longest_of({kTensorSlack * wgmmas * layout.part_rows / 2, kLocalSlack * local_bytes / kLocalBytesPerClock,
                     copy_clocks, (kCopyLatencies * kLoadLatencyClocks + copy_clocks) / reach,
                     kUseClocks + kStepClocks / uses + gather_clocks(layout), amending / team_uses,
                     amended_way / amended_reach}) +
         (changing == 0 ? 0 : kAmendingDrag * changing / team_uses + kDragClocks / uses);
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

  const double copied_bytes = layout.factor_stage_bytes() + layout.source_load_bytes / step_uses;
  const double tiles = product(layout.tiles, splits), waves = std::ceil(tiles / device.compute_units);
  const double unit_uses = tile_uses * (1 + (waves - 1) * mean_share);
  const double result_bytes =
      product(job.conv.result().elements(), stored_splits > 1 ? 4 * stored_splits : bytes_of(sum.result.type));
  const double joint_bytes = joins ? layout.joints().bytes() : 0;
  const double end_clocks = store_clocks(job, layout) + fold_clocks(job, layout, waves) +
                            (joins ? join_clocks(layout.joints(), layout.config.warpgroups()) : 0);
  const Work work{
      .busy_clocks =
          unit_uses * use_clocks(job, layout, step_uses, copied_bytes) + waves * end_clocks + amend_clocks(job, layout),
      .cache_bytes = kCacheShare * tiles * tile_uses * mean_share * copied_bytes + result_bytes + 2 * joint_bytes,
      .memory_bytes = tensor_bytes(job.conv) + (stored_splits > 1 ? result_bytes : joint_bytes)};
  return (joins ? kJoinSlack : 1) * estimate_of(work, device) +
         launch_time((kStartClocks + kWarpgroupClocks * layout.config.warpgroups()) / device.clock_hz);
}

}  // namespace clconv::core::hopper
