#include "algorithms/igemm/cost.hpp"

#include <algorithm>
#include <cmath>

#include "algorithms/common/input.hpp"
#include "algorithms/common/split_sum.hpp"
#include "algorithms/igemm/lines.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::igemm {
namespace {

// Fitted to measurements; docs/performance.md says how.
constexpr double kPipeSlack = 1.2;              // over the multipliers' own time
constexpr double kIssueSlack = 1.2;             // over a clock for each instruction
constexpr double kJoinSlack = 1.12;             // over the whole, since it takes more registers
constexpr double kDecodeInstructions = 14;      // for a term's digits
constexpr double kSpacedTermInstructions = 2;   // in place of that, where terms are evenly spaced
constexpr double kRowInstructions = 25;         // for a row's digits
constexpr double kStepInstructions = 10;        // for the loop itself
constexpr double kSpillInstructions = 8;        // in each step, for a register that is lacking
constexpr double kCopyInstructions = 5;         // for a vector's address, guard and read
constexpr double kRepeatInstructions = 5;       // more, for each axis that has a padding mode
constexpr double kRequestClocks = 2;            // of the first-level cache, for one read by a wave
constexpr double kLoneInstructionClocks = 1.5;  // with no other wave to hide its latency
constexpr double kStepLatencies = 1.3;          // load latencies from the start of a copy to its use
constexpr double kStartLatencies = 4;
constexpr double kStartInstructions = 150;
constexpr double kSumInstructions = 3;     // for its way through local memory
constexpr double kStoreInstructions = 12;  // for a vector of the result
constexpr double kPartialSectorCost = 2;   // of writing part of a sector, over writing all of it

// Over the whole, on Hopper's tensor cores.
constexpr double kLoneElementSlack = 1.45;  // for a planar source that is read element by element
constexpr double kPlanarHalfSlack = 1.2;    // for a planar result from 16-bit operands
constexpr double kPlanarResultCost = 0.35;  // more, times a planar result's share of all bytes

constexpr int64_t kSectorPairBytes = 64;

/// What depends on how well a loop overlaps its work.
struct Pace {
  double barrier_clocks;   // from a step's barrier to its first product
  double local_share;      // of local memory's own time, that bounds a step
  double cache_share;      // and of the time for the tiles' way from the cache
  double lone_end_clocks;  // for each instruction before and after the loop
  double slack;            // over the whole, by which it loses what seem ties with other families
};
constexpr Pace kPlainPace = {200, 1.1, 1, 3, 1}, kAheadPace = {40, 0.5, 0.55, 0.5, 1.03};

/// The faster one takes asynchronous copies that stay as they land, and pixels that do not start within a pair of
/// sectors.
const Pace& pace_of(const Conv& conv, const GroupLayout& layout, const Tensor& source) {
  if (conv.prologue.is_present()) return kPlainPace;
  const int64_t pixel_stride = source.dims[kWidth].stride;
  const bool is_aligned = pixel_stride == 1 || pixel_stride * bytes_of(source.type) % kSectorPairBytes == 0;
  const bool is_in_background = layout.a.is_in_background() && layout.b.is_in_background();
  return layout.runs_ahead && is_in_background && is_aligned ? kAheadPace : kPlainPace;
}

/// Against the pipeline, which takes planar tensors too.
double planar_slack(const Conv& conv, const View& view, const GroupLayout& layout, const DeviceInfo& device) {
  if (!layout.mapping.truncates || !device.can_use(Path::nvidia_planes) || !device.can_use(Path::nvidia_wgmma))
    return 1;
  const auto is_planar = [](const Tensor& tensor) {
    return tensor.dims[kWidth].stride == 1 && tensor.dims[kWidth].size > 1;
  };
  if (is_planar(view.sum.source) && layout.a.vector == 1) return kLoneElementSlack;
  if (!is_planar(view.sum.result) || view.sum.taps_are_rows) return 1;
  const double result_share = product(conv.result().bytes()) / tensor_bytes(conv);
  return (1 + kPlanarResultCost * std::min(result_share, 1.0)) *
         (bytes_of(conv.operand_type()) == 2 ? kPlanarHalfSlack : 1);
}

/// How many times its own bytes an access moves, where its elements do not fill the sectors.
double sector_waste(const Access& access, Type type) {
  return std::clamp(product(access.spacing), 1.0, kSectorBytes / bytes_of(type));
}

double staging_instructions(const Staging& staging, const Access& access) {
  const double decode = access.term_spacing ? kSpacedTermInstructions : kDecodeInstructions;
  const double stores = staging.is_in_background() ? 0 : staging.transposes() ? staging.vector : 1;
  return staging.k_turns * decode + staging.copies() * (kCopyInstructions + stores);
}

/// What a padding mode and a prologue add to those of the source.
double input_instructions(const Conv& conv, const View& view, const Staging& source) {
  const auto axes = view.repeats ? std::ranges::count_if(view.sum.axes, &CorrelationAxis::padded) : 0;
  const double repeating = product(source.copies(), axes, kRepeatInstructions);
  if (!conv.prologue.is_present()) return repeating;
  return repeating + staging_instructions(source, view.source) +
         product(source.copies(), source.vector, prologue_instructions(conv));
}

/// The clocks for which one step's copies of an operand occupy the first-level cache and local memory.
double staging_clocks(const Staging& staging, const Access& access, const GroupLayout& layout, Type operand,
                      const DeviceInfo& device) {
  const double elements = product(staging.tile_mn, layout.tiling.tile_k);
  const double requests = elements / staging.vector / device.wave_size;
  const double bytes = elements * (bytes_of(operand) * sector_waste(access, operand) + bytes_of(layout.mapping.staged));
  return bytes / kLocalBytesPerClock + requests * kRequestClocks;
}

}  // namespace

int64_t tile_count(const Correlation& sum, const Tiling& tiling) {
  return ceil_div(sum.phase_rows(), tiling.tile_m) * ceil_div(sum.columns(), tiling.tile_n) * sum.phases() * sum.groups;
}

Joints joints_of(const Correlation& sum, const GroupLayout& layout, int64_t splits) {
  const int items = layout.mapping.group_size;
  return {tile_count(sum, layout.tiling), splits, items, layout.tiling.sums() / items};
}

Estimate gemm_estimate(const Conv& conv, const View& view, const GroupLayout& layout, int64_t splits, bool joins,
                       const DeviceInfo& device) {
  const Tiling& tiling = layout.tiling;
  const Mapping& mapping = layout.mapping;
  const Pace& pace = pace_of(conv, layout, view.sum.source);
  const int64_t stored_splits = joins ? 1 : splits;
  const Joints joints = joints_of(view.sum, layout, splits);
  const Type operand = conv.operand_type(), result = stored_splits > 1 ? sum_type(operand) : conv.result().type;
  const double groups = product(tile_count(view.sum, tiling), splits);
  const double steps = std::ceil(view.sum.mean_terms() / product(tiling.tile_k, splits));
  const double clocks_per_instruction = mapping.group_size * device.vector_floats / device.unit_fmas;

  // A step is bound by the multipliers, by issuing instructions, or by local memory.
  const double spills = std::max(0, layout.footprint.registers - item_registers(mapping, device));
  const double instructions = mapping.item_instructions + staging_instructions(layout.a, view.source) +
                              staging_instructions(layout.b, view.factor) + input_instructions(conv, view, layout.a) +
                              line_instructions(layout) + kSpillInstructions * spills + kStepInstructions;
  const double local_clocks = mapping.fragment_bytes / kLocalBytesPerClock +
                              staging_clocks(layout.a, view.source, layout, operand, device) +
                              staging_clocks(layout.b, view.factor, layout, operand, device);
  // The small tiles of ways are also bound by what one compute unit gets from the cache.
  const double tile_bytes = product(tiling.tile_m + tiling.tile_n, tiling.tile_k, bytes_of(operand));
  const double fetch_clocks = tiling.ways > 1 ? tile_bytes / kUnitCacheBytesPerClock : 0;
  const double step_clocks =
      longest_of({kPipeSlack * mapping.pipe_clocks, kIssueSlack * instructions * clocks_per_instruction,
                  pace.local_share * local_clocks, fetch_clocks});
  const double step_alone = longest_of({step_clocks + pace.barrier_clocks, kLoneInstructionClocks * instructions,
                                        kStepLatencies * kLoadLatencyClocks / (tiling.stages - 1)});

  const double item_sums = ratio(tiling.sums(), mapping.group_size);
  const double end_instructions =
      kStartInstructions + (view.source.row_spacing ? 0 : kRowInstructions * layout.a.mn_turns) +
      item_sums *
          (kSumInstructions * tiling.ways + removal_instructions(layout) + kStoreInstructions / layout.store_vector);
  const double waiting = steps * (step_alone - step_clocks) + kStartLatencies * kLoadLatencyClocks +
                         pace.lone_end_clocks * end_instructions + (joins ? join_clocks(joints) : 0);

  const double result_bytes = product(conv.result().elements(), stored_splits, bytes_of(result));
  const double result_waste = 1 + kPartialSectorCost * (sector_waste(view.result, result) - 1);
  const Work work{.groups = groups,
                  .footprint = layout.footprint,
                  .busy_clocks = steps * step_clocks + end_instructions * clocks_per_instruction,
                  .waiting_clocks = device.is_cpu ? 0 : waiting,
                  .cache_bytes = pace.cache_share * groups * steps * tile_bytes + result_bytes * result_waste +
                                 (joins ? 2 * joints.bytes() : 0),
                  .memory_bytes = tensor_bytes(conv) + result_bytes * (result_waste - (stored_splits > 1 ? 0 : 1)) +
                                  (joins ? joints.bytes() : 0)};
  return pace.slack * planar_slack(conv, view, layout, device) * (joins ? kJoinSlack : 1) * estimate_of(work, device);
}

}  // namespace clconv::core::igemm
