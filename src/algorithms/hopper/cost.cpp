#include "algorithms/hopper/cost.hpp"

#include <algorithm>
#include <cmath>

#include "algorithms/common/cost_model.hpp"
#include "algorithms/common/split_sum.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::hopper {
namespace {

constexpr double kStartClocks = 3000;       // building the maps, and the first copy's way
constexpr double kSlowdownUnderLoad = 1.2;  // busy tensor cores lower the clock
constexpr double kLocalBytesPerClock = 128;
constexpr double kCopyBytesPerClock = 56;  // into one compute unit
constexpr double kIssueClocks = 150;       // of the producer, for one use

double store_clocks(const Job& job, const Layout& layout) {
  if (layout.stores_boxes) return 400 + 3.0 * layout.part_rows;
  // Unless it is channels-last or split, a result is written in runs of the box's width, or with a stride not even
  // that.
  const Box& box = layout.config.box;
  const Correlation& sum = job.sum;
  const bool in_runs = layout.config.splits == 1 && sum.result.dims[sum.taps_are_rows ? kOuter : kChannel].stride != 1;
  const bool along_height = sum.axes[2].rows == 1;
  const bool strided = sum.taps_are_rows ? job.conv.taps() > 1 : sum.axes[along_height ? 1 : 2].row_period() > 1;
  const int run = sum.taps_are_rows ? kLargestSide : !along_height ? box.w : box.line() == 1 ? box.h : 1;
  const double scatter = !in_runs ? 1 : 1 + 12.0 / run + (strided ? 4 : 0);
  return 400 + 6.0 * layout.part_rows * layout.config.warpgroups() * scatter;
}

}  // namespace

double estimate_seconds(const Job& job, const Layout& layout, const DeviceInfo& device) {
  const Config& config = layout.config;
  const Correlation& sum = job.sum;

  // Of the longest tile and, where phases have fewer taps, of the average one.
  const double share = std::ceil(ratio(layout.steps, config.splits));
  const double height_taps = std::ceil(ratio(sum.axes[1].terms, sum.axes[1].term_period()));
  const double uses = sum.taps_are_rows ? 1 : height_taps / std::min(height_taps, product(layout.use_taps));
  const double mean_share = sum.taps_are_rows ? 1 : sum.mean_terms() / product(sum.phase_terms());

  // A use is bound by the tensor cores, by local memory, by the copies, or by their latency over the rings' reach.
  const double copied_bytes = layout.factor_stage_bytes() + layout.source_load_bytes / uses;
  const double wgmmas = product(config.warpgroups(), layout.slices);
  const double tensor_clocks = wgmmas * layout.part_rows / 2 * kSlowdownUnderLoad;
  const double local_clocks =
      (wgmmas * (kPartColumns + layout.part_rows) * kSliceBytes + copied_bytes) / kLocalBytesPerClock;
  const double copy_clocks =
      copied_bytes / std::min(kCopyBytesPerClock, 0.7 * config.chunk * bytes_of(sum.source.type));
  // A stage is handed back only once the next one is being multiplied, so two stages hardly overlap.
  const double reach = std::min<double>(layout.factor_stages - 1, (layout.source_stages - 1) * uses) - 0.7;
  const double latency_clocks = (2 * kLoadLatencyClocks + copy_clocks) / reach;
  const std::array bounds = {tensor_clocks, local_clocks, copy_clocks, latency_clocks, kIssueClocks};
  double squares = 0;
  for (const double bound : bounds) squares += bound * bound * bound * bound * bound * bound * bound * bound;
  const double use_clocks = std::sqrt(std::sqrt(std::sqrt(squares))) + (config.warpgroups() == 1 ? 40 : 10);

  const double tiles = product(layout.tiles, config.splits), waves = std::ceil(tiles / device.compute_units);
  const double sum_clocks = share * uses * use_clocks * (1 + (waves - 1) * mean_share);
  const double result_bytes =
      product(job.conv.result().elements(), config.splits > 1 ? 4 * config.splits : bytes_of(sum.result.type));
  const Work work{.busy_clocks = sum_clocks + waves * store_clocks(job, layout),
                  .cache_bytes = 0.6 * tiles * share * mean_share * uses * copied_bytes + result_bytes,
                  .memory_bytes = tensor_bytes(job.conv) + (config.splits > 1 ? result_bytes : 0)};
  return core::estimate_seconds(work, device) + kStartClocks / device.clock_hz +
         split_sum_seconds(job.conv.result(), config.splits, device);
}

}  // namespace clconv::core::hopper
