#include "algorithms/hopper/source_cost.hpp"

#include <algorithm>
#include <cmath>

#include "algorithms/common/cost_model.hpp"
#include "algorithms/common/input.hpp"
#include "algorithms/hopper/boxes.hpp"
#include "algorithms/hopper/local_memory.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::hopper {
namespace {

constexpr int kVectorElements = 8;
constexpr double kLineBytes = 128;

// Set from measurements; docs/performance.md says how.
constexpr double kShiftRunClocks = 250;
constexpr double kAmendClocks = 130;         // of a stage, for its barriers and its fence
constexpr double kPrologueClocks = 400;      // more, until its changed elements have landed
constexpr double kAffineClocks = 200;        // for the scales and shifts of each image of each copy
constexpr double kRunClocks = 320;           // to find a run's pixels, and to wait for them
constexpr double kImageTurnClocks = 35;      // to find a vector, where the lines of several images alternate
constexpr double kInstructionClocks = 1.1;   // of a warp that has its scheduler nearly to itself
constexpr double kPaddingClocks = 450;       // for the repeated pixels of a stage to arrive
constexpr double kPaddingCopyClocks = 300;   // to see whether a copy has any
constexpr double kPaddingTurnClocks = 200;   // for each pixel that a work-item looks at
constexpr double kPaddingPixelClocks = 35;   // for each that is fetched
constexpr double kShareClocks = 1700;        // of a gathering warp, for a share's instructions and their latency
constexpr double kLineClocks = 1.61;         // of the first-level cache, for each line that a read meets
constexpr double kLineLatencyClocks = 1200;  // for which that line is taken
constexpr double kSectorClocks = 0.34;       // for each sector that it meets
constexpr double kFetchedShare = 0.17;       // of those, that load the second-level cache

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
  const double pixels = ratio(layout.source_load_bytes, layout.config.chunk * job.element_bytes());
  const double turns = layout.source_blocks * std::ceil(pixels / layout.source_blocks / layout.amenders);
  return kPaddingCopyClocks * layout.source_blocks +
         (1 - inner_stages) * (kPaddingClocks + kPaddingTurnClocks * turns) +
         (1 - inner_pixels) * kPaddingPixelClocks * pixels;
}

/// What reading the boxes of a planar tensor asks of the first-level cache.
struct Reads {
  double lines = 0, sectors = 0;
};

Reads reads_of(const Tensor& tensor, const Box& box, int channels, const AxisValues& steps) {
  const double run = product(std::min<int64_t>(planar_run(tensor, box, steps), kWarpItems));
  const double element = bytes_of(tensor.type), step = product(steps[tensor.dims[kWidth].stride == 1 ? 2 : 1]);
  const auto meets = [&](double bytes) { return std::min(run, 1 + (run - 1) * step * element / bytes); };
  const double runs = product(box.pixels(), channels) / run;
  return {runs * meets(kLineBytes), runs * meets(kSectorBytes)};
}

Reads step_reads(const Job& job, const Layout& layout) {
  const Config& config = layout.config;
  const Correlation& sum = job.sum;
  AxisValues steps{};
  std::ranges::transform(sum.axes, steps.begin(), [&](const CorrelationAxis& axis) {
    return sum.taps_are_rows ? axis.term_step : axis.phase_row_step();
  });
  if (!sum.taps_are_rows) return reads_of(sum.source, layout.source_box, config.chunk, steps);
  Box lines = config.box;
  lines.h += layout.halo_lines;
  const Reads source = reads_of(sum.source, lines, layout.source_blocks * config.chunk, steps);
  const Reads factor = reads_of(sum.factor, config.box, config.column_parts * kPartColumns, {1, 1, 1});
  return {source.lines + factor.lines, source.sectors + factor.sectors};
}

}  // namespace

double prologue_clocks(const Job& job, const Layout& layout) {
  if (!job.conv.prologue.is_present()) return 0;
  const double turn_clocks = kInstructionClocks * kVectorElements * prologue_instructions(job.conv) +
                             (layout.config.box.n > 1 ? kImageTurnClocks : 0);
  const double runs_clocks = layout.part_runs * (kRunClocks + layout.run_turns * turn_clocks);
  return kPrologueClocks + layout.prologue_parts() * ((job.conv.prologue.affine ? kAffineClocks : 0) + runs_clocks);
}

double amend_clocks(const Job& job, const Layout& layout) {
  return layout.amenders == 0 ? 0 : kAmendClocks + padding_clocks(job, layout) + prologue_clocks(job, layout);
}

/// A warp gathers a shifted tile in runs of a line's pixels, one after the other.
double shift_clocks(const Layout& layout) {
  if (layout.shifted_tile_bytes == 0) return 0;
  const Config& config = layout.config;
  const int64_t runs = ceil_div(config.box.w, layout.longest_run()) * config.box.h * config.box.n * config.row_parts;
  return kShiftRunClocks * product(ceil_div(runs, 4 * config.warpgroups()));
}

Gathering gathering_of(const Job& job, const Layout& layout) {
  if (layout.config.gatherers == 0) return {};
  const Reads reads = step_reads(job, layout);
  const double clocks =
      longest_of({kShareClocks * layout.step_shares / layout.config.gatherers, kLineClocks * reads.lines,
                  kLineLatencyClocks * reads.lines * kLineBytes / product(cache_bytes_beside(layout.local_bytes)),
                  kSectorClocks * reads.sectors});
  return {clocks, kFetchedShare * reads.sectors * kSectorBytes};
}

}  // namespace clconv::core::hopper
