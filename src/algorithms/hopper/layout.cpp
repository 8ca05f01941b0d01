#include "algorithms/hopper/layout.hpp"

#include <algorithm>
#include <numeric>

#include "algorithms/common/cost_model.hpp"
#include "algorithms/common/input.hpp"
#include "algorithms/common/shift.hpp"
#include "algorithms/hopper/local_memory.hpp"
#include "algorithms/hopper/operands.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::hopper {
namespace {

constexpr int kMostResidentStages = 18, kMostAmendedResidentStages = 12;  // for whose barriers there is room
constexpr int kMostSourceMaps = 8;
constexpr int kMostWarps = 16;               // with which each still has the registers for a share
constexpr int kFoldingRows = 16;             // whose registers it takes to fold a padding
constexpr int kPairingRows = 8;              // and to store pairs
constexpr int kSlabBytes = 4 * 16 * 40 * 4;  // of store_elements.cl

int swizzled_size(int64_t bytes) { return static_cast<int>(round_up(bytes, kSwizzlePeriod)); }

/// Whether `lines` lines of the box, taken at the source's steps, are within a tensor map's limits.
bool box_fits(const Box& box, int64_t lines, const std::array<int64_t, 3>& steps) {
  return std::max({box.d * steps[0], lines * steps[1], box.w * steps[2]}) <= kLargestSide;
}

/// A shift convolution copies all that the tile's pixels could reach.
Obstacle widen_to_window(const Job& job, Layout& layout) {
  const int pixel_bytes = layout.config.chunk * job.element_bytes();
  if (pixel_bytes != 128) return "shifts only chunks of 128 bytes";
  Box& box = layout.source_box;
  layout.shifted_tile_bytes = swizzled_size(int64_t{box.pixels()} * pixel_bytes);
  const auto reached = [](int side, const Axis& axis) { return (side - 1) * axis.stride + axis.window; };
  const int64_t width = reached(box.w, job.conv.width()), height = reached(box.h, job.conv.height());
  if (box.d > 1 || std::max(width, height) > kLargestSide) return "needs a window of at most 256 positions a side";
  box.w = static_cast<int>(width);
  box.h = static_cast<int>(height);
  return {};
}

/// A wide halo copies all that the taps of the width read.
Obstacle widen_halo(const Job& job, Layout& layout) {
  const CorrelationAxis& width = job.sum.axes[2];
  const int64_t taps = ceil_div(width.terms, width.term_period());
  const int64_t reach = kRowGroup + (taps - 1) * std::abs(width.phase_term_step());
  if (taps == 1 || width.phase_row_step() != 1 || reach > kLargestSide) return "has no taps to share a wide halo";
  if (layout.config.box.w != kRowGroup) return "needs a box 8 pixels wide for a wide halo";
  layout.source_box.w = static_cast<int>(reach);
  layout.wide_taps = static_cast<int>(taps);
  layout.uses *= layout.wide_taps;
  return {};
}

/// The copy engine brings a pointwise layer's planes as a block for each run of pixels.
Obstacle lay_out_source_runs(const Job& job, Layout& layout) {
  const Config& config = layout.config;
  const int run = kRunBytes / job.element_bytes();
  const Box& box = config.box;
  if (config.row_parts > 1 || box.w % (box.pixels() > box.w ? run : kRowGroup) != 0) {
    return "copies runs for one part of rows, whose box has 8 pixels at a time, or 64 of several images";
  }
  layout.source_blocks = static_cast<int>(ceil_div(box.pixels(), run));
  layout.source_block_bytes = config.chunk * kRunBytes;
  layout.source_stage_bytes = layout.source_load_bytes = layout.source_blocks * layout.source_block_bytes;
  return {};
}

Obstacle lay_out_store(const Job& job, Layout& layout) {
  const Config& config = layout.config;
  const Box& box = config.box;
  const auto& [depth, height, width] = job.sum.axes;
  const bool has_whole_sums = config.stored_splits() == 1 && !config.spreads;
  if (config.run_rows > 0 &&
      (!has_whole_sums || config.run_rows % kRowGroup != 0 || run_side(job, box) % config.run_rows != 0)) {
    return "stores runs only of whole sums, to a planar result with aligned lines, in multiples of 8 that divide the "
           "box";
  }
  if (config.stores_pairs && (!job.result_has_pairs || config.splits > 1)) {
    return "stores pairs only of whole sums, to a planar result with two phases that alternate in aligned pairs";
  }
  layout.stores_boxes =
      config.run_rows > 0 ||
      (job.result_is_mappable && has_whole_sums &&
       box_fits(box, box.h, {depth.row_period(), height.row_period(), config.halves() * width.row_period()}));
  if (job.fold.is_present() && !layout.stores_boxes) return "folds a padding only where it stores whole sums as boxes";
  if (!job.folds(0, box.d) || !job.folds(1, box.h) || !job.folds(2, box.w)) {
    return "needs a box that holds the padding together with the elements that it repeats";
  }
  if (layout.stores_boxes) layout.store_maps = job.conv.epilogue.residual == Residual::none ? 1 : 2;
  const int box_bytes = static_cast<int>(round_up(layout.part_rows, 16)) * kPartColumns * bytes_of(job.sum.result.type);
  layout.staging_bytes = layout.stores_boxes   ? box_bytes
                         : config.spreads      ? 0
                         : config.stores_pairs ? 2 * kSlabBytes
                                               : kSlabBytes;
  return {};
}

Obstacle lay_out_pixels(const Job& job, Layout& layout) {
  const Config& config = layout.config;
  const Box& box = config.box;
  const auto& [depth, height, width] = job.sum.axes;
  if (config.blocks > 1) return "takes blocks only in bwd-weights";
  if (config.spaced_halo) return "spaces a halo only in bwd-weights";
  if (job.sum.groups > 1 && job.sum.term_channels() % config.chunk != 0) return "needs whole chunks in a group";
  if (job.sum.shuffle.is_in(Pass::bwd_data) && job.sum.shuffle.run % config.chunk != 0) {
    return "needs whole chunks in a subpixel";
  }

  const int64_t taps = ceil_div(height.terms, height.term_period());
  const int64_t common = std::gcd(height.phase_row_step(), height.phase_term_step());
  const int64_t use_taps = config.halo ? height.phase_row_step() / common : taps;
  const int64_t uses = ceil_div(taps, use_taps), use_lines = uses > 1 ? std::abs(height.phase_term_step()) / common : 0;
  const int64_t lines = int64_t{config.row_parts} * box.h + (uses - 1) * use_lines;
  if (config.halo && uses == 1) return "has no taps to share a halo";
  if (!box_fits(box, lines,
                {depth.phase_row_step(), height.phase_row_step(), config.halves() * width.phase_row_step()})) {
    return "needs a box that spans at most 256 positions a side";
  }
  layout.use_taps = static_cast<int>(use_taps);
  layout.uses = static_cast<int>(uses);
  layout.use_lines = static_cast<int>(use_lines);
  layout.halo_lines = (layout.uses - 1) * layout.use_lines;
  layout.source_box = {box.w, static_cast<int>(lines), box.d, box.n};
  if (is_shifted(job.conv)) {
    if (Obstacle obstacle = widen_to_window(job, layout)) return obstacle;
  }
  if (config.wide_halo) {
    if (is_shifted(job.conv)) return "takes no wide halo in a shift convolution";
    if (Obstacle obstacle = widen_halo(job, layout)) return obstacle;
  }

  const auto boxes = [](const CorrelationAxis& axis, int side) {
    return ceil_div(axis.rows, axis.row_period() * side);
  };
  layout.boxes = {boxes(width, config.halves() * box.w), boxes(height, config.row_parts * box.h), boxes(depth, box.d),
                  ceil_div(job.sum.row_channels(), box.n)};
  layout.row_tiles = layout.boxes[0] * layout.boxes[1] * layout.boxes[2] * layout.boxes[3];
  const int64_t width_steps = ceil_div(width.terms, width.term_period() * layout.wide_taps) +
                              (config.doubled ? doubling_taps(job).value_or(0) : 0);
  const int64_t line_steps =
      width_steps * ceil_div(depth.terms, depth.term_period()) * ceil_div(job.sum.term_channels(), config.chunk);
  layout.steps = std::min(taps, use_taps) * line_steps;
  layout.tile_uses = taps * layout.wide_taps * line_steps;

  const int pixel_bytes = config.chunk * job.element_bytes();
  layout.part_rows = static_cast<int>(round_up(box.pixels(), kRowGroup));
  layout.slices = pixel_bytes / kSliceBytes;
  layout.source_load_bytes = layout.source_box.pixels() * pixel_bytes;
  layout.source_part_bytes = box.h * layout.line_pitch() * pixel_bytes;
  layout.source_stage_bytes = swizzled_size(layout.source_load_bytes);
  layout.factor_part_bytes = kPartColumns * pixel_bytes;
  return layout.stages_runs ? lay_out_source_runs(job, layout) : Obstacle();
}

Obstacle lay_out_taps(const Job& job, Layout& layout) {
  const Config& config = layout.config;
  const Box& box = config.box;
  const auto& [depth, height, width] = job.sum.axes;
  const int slice_pixels = kSliceBytes / job.element_bytes();
  if (box.pixels() % slice_pixels != 0) return "needs a box of a multiple of 16 pixels";
  if (layout.stages_runs && (config.halo || (layout.copies_runs() && job.copied_side(box) < box.pixels()) ||
                             box.pixels() * job.element_bytes() != kRunBytes)) {
    return "needs a box of one run of 128 bytes, and no halo";
  }
  if (config.wide_halo) return "takes no wide halo in bwd-weights";
  if (config.spaced_halo && (!takes_spaced_halo(job) || box.line() % slice_pixels != 0)) {
    return "spaces a halo only for a dilation of 2 to 8 with no stride, padding mode or prologue, in lines of a "
           "multiple of 16 pixels";
  }
  const int64_t spacing = config.spaced_halo ? height.row_step : 1;
  if (ceil_div(height.terms / spacing, box.h) < ceil_div(height.terms, box.h * spacing))
    return "would have a box with no line";
  if (config.halo) {
    if (height.rows == 1 || height.rows > kLargestSide || height.row_step > kLargestSide ||
        height.row_step % height.term_step != 0) {
      return "has no taps to share a halo";
    }
    if (!config.spaced_halo && (job.conv.dynamic ? box.h > 1 : height.terms % box.h != 0))
      return "needs a halo's box to divide the height";
    layout.block_taps = static_cast<int>(height.rows);
    layout.use_lines = static_cast<int>(height.row_step / height.term_step / spacing);
    layout.halo_lines = (layout.block_taps - 1) * layout.use_lines;
  }
  const int lines = box.h + layout.halo_lines;
  if (!box_fits(box, lines, {depth.term_step, height.term_step * spacing, width.term_step})) {
    return "needs a box that spans at most 256 positions a side";
  }
  layout.source_blocks = config.row_parts * config.blocks;
  if (layout.source_blocks > kMostSourceMaps) return "takes at most 8 blocks a tile";

  layout.boxes = {ceil_div(width.terms, box.w), ceil_div(height.terms, box.h * spacing) * spacing,
                  ceil_div(depth.terms, box.d), ceil_div(job.sum.term_channels(), box.n)};
  layout.steps = layout.boxes[0] * layout.boxes[1] * layout.boxes[2] * layout.boxes[3];
  const int64_t blocks = ceil_div(job.sum.row_channels(), config.chunk) * job.conv.taps() / layout.block_taps;
  layout.row_tiles = ceil_div(blocks, layout.source_blocks);

  const int block_load_bytes = lines * box.line() * config.chunk * job.element_bytes();
  layout.part_rows = config.blocks * layout.block_taps * config.chunk;
  layout.slices = box.pixels() / slice_pixels;
  layout.source_load_bytes = layout.source_blocks * block_load_bytes;
  layout.source_block_bytes = swizzled_size(block_load_bytes);
  layout.source_part_bytes = config.blocks * layout.source_block_bytes;
  layout.source_stage_bytes = config.row_parts * layout.source_part_bytes;
  layout.factor_part_bytes = box.pixels() * kPartColumns * job.element_bytes();
  return {};
}

/// The sums must leave room in the registers, which each four warps of a work-group make fewer.
int most_rows(const Job& job, const Layout& layout) {
  const int64_t quartets = ceil_div(layout.items(), kWarpgroupItems);
  const int rows = quartets <= 3 ? kLargestSide : quartets == 4 ? 192 : 112;
  if (layout.config.stores_pairs) return rows / 2 - kPairingRows;
  return job.fold.is_present() && quartets >= 3 ? rows - kFoldingRows : rows;
}

/// Runs are of equal length, and have at most a pixel for each lane.
void lay_out_runs(const Job& job, Layout& layout) {
  const int64_t turns = ceil_div(layout.source_load_bytes / layout.prologue_parts(), kVectorBytes * layout.amenders);
  const int pixel_vectors = layout.config.chunk * job.element_bytes() / kVectorBytes;
  layout.part_runs = static_cast<int>(ceil_div(turns, pixel_vectors));
  layout.run_turns = static_cast<int>(ceil_div(turns, layout.part_runs));
}

/// The gathering warps take a stage's shares in turn.
Obstacle lay_out_gathering(const Job& job, Layout& layout) {
  const Config& config = layout.config;
  if (config.gatherers == 0) return {};
  if (!job.is_planar) return "gathers only a planar source";
  layout.producers = config.gatherers + (job.sum.taps_are_rows ? 0 : 1);
  if (layout.producers > kMostWarps || layout.items() > kMostWarps * kWarpItems)
    return "has too few registers for its gathering warps";
  const auto shares = [](int64_t elements) { return static_cast<int>(ceil_div(elements, kWarpItems * kShareReads)); };
  layout.step_shares =
      layout.source_blocks * shares(layout.source_load_bytes / layout.source_blocks / job.element_bytes());
  if (job.sum.taps_are_rows)
    layout.step_shares += config.column_parts * shares(int64_t{config.box.pixels()} * kPartColumns);
  return {};
}

}  // namespace

int run_side(const Job& job, const Box& box) {
  if (!job.result_runs) return 1;
  return job.result_runs == kWidth ? box.w : box.line() == 1 ? box.h : 1;
}

Obstacle lay_out(const Job& job, Layout& layout) {
  const Config& config = layout.config;
  const Box& box = config.box;
  if (config.warpgroups() > 3) return "takes at most 3 warpgroups";
  if (job.is_planar && config.gatherers == 0 && !job.source_runs)
    return "must gather a planar source that the copy engine cannot address";
  layout.stages_runs = job.is_planar && (config.gatherers == 0 || (job.sum.taps_are_rows && job.element_bytes() == 4));
  const int64_t chunk_bytes = config.chunk * int64_t{layout.stages_runs ? 2 : job.element_bytes()};
  if (chunk_bytes != 32 && chunk_bytes != 64 && chunk_bytes != 128)
    return "takes chunks of 32, 64 or 128 bytes, or in runs of 16, 32 or 64 channels";
  if (product(box.w, box.h, box.d, box.n) > kLargestSide) return "takes boxes of at most 256 pixels";
  if (job.sum.shuffle.is_present() && box.d > 1) return "needs a box's depth for the subpixels";

  if (config.doubled && (!doubling_taps(job) || config.column_parts > 1 || config.wide_halo || config.spreads ||
                         config.stores_pairs || config.run_rows > 0)) {
    return "doubles only up to 32 columns of a plain layer whose neighbours in width share taps, and not with "
           "math=strict";
  }
  if (Obstacle obstacle = (job.sum.taps_are_rows ? lay_out_taps : lay_out_pixels)(job, layout)) return obstacle;
  const int most_resident = is_amended(job.conv) ? kMostAmendedResidentStages : kMostResidentStages;
  if (config.resident &&
      (!has_one_filter(job) || config.splits > 1 || layout.tile_uses == 0 || layout.tile_uses > most_resident)) {
    return "keeps only a short factor resident, which is the same for all tiles of rows";
  }
  if (Obstacle obstacle = lay_out_store(job, layout)) return obstacle;
  if (Obstacle obstacle = lay_out_gathering(job, layout)) return obstacle;
  if (config.amends_widely && !is_amended(job.conv)) return "has no padding mode or prologue to amend its source with";
  if (is_amended(job.conv)) layout.amenders = (config.amends_widely ? 4 : 2) * kWarpItems;
  if (config.teams > 1 && !takes_teams(job.conv)) return "has teams only for a prologue with no padding mode";
  if (layout.amenders / kWarpItems % config.teams != 0) return "needs teams of whole warps";
  layout.amenders /= config.teams;
  if (layout.part_rows > most_rows(job, layout)) return "has too few registers for its rows";
  if (job.conv.prologue.is_present()) lay_out_runs(job, layout);
  layout.column_tiles = ceil_div(job.sum.columns(), int64_t{config.column_parts} * kPartColumns);
  layout.tiles = layout.column_tiles * layout.row_tiles * job.sum.groups * job.sum.phases();
  return share_out_local_memory(job, layout);
}

}  // namespace clconv::core::hopper
