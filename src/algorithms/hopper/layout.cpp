#include "algorithms/hopper/layout.hpp"

#include <algorithm>
#include <numeric>

#include "algorithms/common/cost_model.hpp"
#include "algorithms/common/input.hpp"
#include "algorithms/common/shift.hpp"
#include "algorithms/hopper/operands.hpp"
#include "algorithms/hopper/shuffle.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::hopper {
namespace {

constexpr int kSwizzlePeriod = 1024;
constexpr int kReservedBytes = 512 + kSwizzlePeriod;  // for the barriers, and for aligning the array
constexpr int kMostStages = 12;
constexpr int kMostSourceMaps = 8;
constexpr int kFoldingRows = 16;             // whose registers it takes to fold a padding
constexpr int kSlabBytes = 4 * 16 * 40 * 4;  // of store_elements.cl

int swizzled_size(int64_t bytes) { return static_cast<int>(round_up(bytes, kSwizzlePeriod)); }
int element_bytes(const Job& job) { return bytes_of(job.sum.source.type); }

/// Whether `lines` lines of the box, taken at the source's steps, are within a tensor map's limits.
bool box_fits(const Box& box, int64_t lines, const std::array<int64_t, 3>& steps) {
  return std::max({box.d * steps[0], lines * steps[1], box.w * steps[2]}) <= kLargestSide;
}

/// A shift convolution copies all that the tile's pixels could reach.
Obstacle widen_to_window(const Job& job, Layout& layout) {
  const int pixel_bytes = layout.config.chunk * element_bytes(job);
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

Obstacle lay_out_pixels(const Job& job, Layout& layout) {
  const Config& config = layout.config;
  const Box& box = config.box;
  const auto& [depth, height, width] = job.sum.axes;
  if (config.blocks > 1) return "takes blocks only in bwd-weights";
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
  if (!box_fits(box, lines, {depth.phase_row_step(), height.phase_row_step(), width.phase_row_step()})) {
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
  layout.boxes = {boxes(width, box.w), boxes(height, config.row_parts * box.h), boxes(depth, box.d),
                  ceil_div(job.sum.row_channels(), box.n)};
  layout.row_tiles = layout.boxes[0] * layout.boxes[1] * layout.boxes[2] * layout.boxes[3];
  layout.steps = std::min(taps, use_taps) * ceil_div(width.terms, width.term_period() * layout.wide_taps) *
                 ceil_div(depth.terms, depth.term_period()) * ceil_div(job.sum.term_channels(), config.chunk);

  const int pixel_bytes = config.chunk * element_bytes(job);
  layout.part_rows = static_cast<int>(round_up(box.pixels(), kRowGroup));
  layout.slices = pixel_bytes / kSliceBytes;
  layout.source_load_bytes = layout.source_box.pixels() * pixel_bytes;
  layout.source_part_bytes = box.h * layout.line_pitch() * pixel_bytes;
  layout.source_stage_bytes = swizzled_size(layout.source_load_bytes);
  layout.factor_part_bytes = kPartColumns * pixel_bytes;
  layout.stores_boxes = job.result_is_mappable && config.stored_splits() == 1 &&
                        box_fits(box, box.h, {depth.row_period(), height.row_period(), width.row_period()});
  if (job.fold.is_present() && !layout.stores_boxes) return "folds a padding only where it stores whole sums as boxes";
  if (!job.folds(0, box.d) || !job.folds(1, box.h) || !job.folds(2, box.w)) {
    return "needs a box that holds the padding together with the elements that it repeats";
  }
  if (layout.stores_boxes) layout.store_maps = job.conv.epilogue.residual == Residual::none ? 1 : 2;
  return {};
}

Obstacle lay_out_taps(const Job& job, Layout& layout) {
  const Config& config = layout.config;
  const Box& box = config.box;
  const auto& [depth, height, width] = job.sum.axes;
  const int slice_pixels = kSliceBytes / element_bytes(job);
  if (box.pixels() % slice_pixels != 0) return "needs a box of a multiple of 16 pixels";
  if (config.wide_halo) return "takes no wide halo in bwd-weights";
  if (config.halo) {
    if (height.rows == 1 || height.rows > kLargestSide || height.row_step > kLargestSide ||
        height.row_step % height.term_step != 0) {
      return "has no taps to share a halo";
    }
    if (job.conv.dynamic ? box.h > 1 : height.terms % box.h != 0) return "needs a halo's box to divide the height";
    layout.block_taps = static_cast<int>(height.rows);
    layout.use_lines = static_cast<int>(height.row_step / height.term_step);
    layout.halo_lines = (layout.block_taps - 1) * layout.use_lines;
  }
  const int lines = box.h + layout.halo_lines;
  if (!box_fits(box, lines, {depth.term_step, height.term_step, width.term_step})) {
    return "needs a box that spans at most 256 positions a side";
  }
  layout.source_maps = config.row_parts * config.blocks;
  if (layout.source_maps > kMostSourceMaps) return "takes at most 8 blocks a tile";

  layout.boxes = {ceil_div(width.terms, box.w), ceil_div(height.terms, box.h), ceil_div(depth.terms, box.d),
                  ceil_div(job.sum.term_channels(), box.n)};
  layout.steps = layout.boxes[0] * layout.boxes[1] * layout.boxes[2] * layout.boxes[3];
  const int64_t blocks = ceil_div(job.sum.row_channels(), config.chunk) * job.conv.taps() / layout.block_taps;
  layout.row_tiles = ceil_div(blocks, layout.source_maps);

  const int block_load_bytes = lines * box.line() * config.chunk * element_bytes(job);
  layout.part_rows = config.blocks * layout.block_taps * config.chunk;
  layout.slices = box.pixels() / slice_pixels;
  layout.source_load_bytes = layout.source_maps * block_load_bytes;
  layout.source_block_bytes = swizzled_size(block_load_bytes);
  layout.source_part_bytes = config.blocks * layout.source_block_bytes;
  layout.source_stage_bytes = config.row_parts * layout.source_part_bytes;
  layout.factor_part_bytes = box.pixels() * kPartColumns * element_bytes(job);
  return {};
}

/// The sums must leave room in the registers, which each four warps of a work-group make fewer.
int most_rows(const Job& job, const Layout& layout) {
  const int64_t quartets = ceil_div(layout.items(), kWarpgroupItems);
  const int rows = quartets <= 3 ? kLargestSide : quartets == 4 ? 192 : 112;
  return job.fold.is_present() && quartets >= 3 ? rows - kFoldingRows : rows;
}

/// Runs are of equal length, and have at most a pixel for each lane.
void lay_out_runs(const Job& job, Layout& layout) {
  const int64_t turns = ceil_div(layout.source_load_bytes / layout.prologue_parts(), kVectorBytes * layout.amenders);
  const int pixel_vectors = layout.config.chunk * element_bytes(job) / kVectorBytes;
  layout.part_runs = static_cast<int>(ceil_div(turns, pixel_vectors));
  layout.run_turns = static_cast<int>(ceil_div(turns, layout.part_runs));
}

/// Shares out local memory so that both rings reach equally far ahead.
Obstacle lay_out_rings(const Job& job, Layout& layout) {
  layout.staging_bytes =
      layout.stores_boxes ? static_cast<int>(round_up(layout.part_rows, 16)) * kPartColumns * 2 : kSlabBytes;
  const int64_t free_bytes = job.local_bytes - kReservedBytes - int64_t{layout.maps()} * kMapBytes -
                             int64_t{layout.config.warpgroups()} * layout.staging_bytes -
                             int64_t{2} * layout.shifted_tile_bytes;
  const int amended_stages = job.conv.prologue.is_present() ? layout.config.teams : 0;  // neither filling nor ready
  int64_t best_reach = 0;
  for (int sources = 2 + amended_stages; sources <= kMostStages; ++sources) {
    if (sources % layout.config.teams != 0) continue;  // a team must see every turn of its stages' barriers
    const int64_t left = free_bytes - int64_t{sources} * layout.source_stage_bytes;
    const int64_t factors = std::min<int64_t>(left / layout.factor_stage_bytes(), kMostStages);
    const int64_t reach =
        std::min(factors, static_cast<int64_t>(layout.source_reach(sources - amended_stages, layout.uses)) + 1);
    if (factors < 2 || reach <= best_reach) continue;
    best_reach = reach;
    layout.source_stages = sources;
    layout.factor_stages = static_cast<int>(factors);
  }
  if (best_reach == 0) return "does not fit two stages into local memory";
  return {};
}

bool result_is_mappable(const Correlation& sum, bool dynamic) {
  if (sum.taps_are_rows || bytes_of(sum.result.type) != 2) return false;
  if (const Shuffle& shuffle = sum.shuffle; shuffle.is_in(Pass::fwd)) {
    return makes_subpixel_boxes(shuffle) && subpixels_are_mappable(shuffle.y, shuffle.side, dynamic) &&
           subpixels_are_mappable(shuffle.residual, shuffle.side, dynamic);
  }
  return (sum.groups == 1 || sum.columns() % kPartColumns == 0) && is_mappable(sum.result, kChannel, dynamic) &&
         is_mappable(sum.residual, kChannel, dynamic);
}

}  // namespace

Job job_of(const Conv& conv, const DeviceInfo& device) {
  require_supported(conv, device);
  Job job{.conv = reshaped(conv), .sum = {}, .fold = {}, .local_bytes = device.large_local_bytes};
  if (is_folded(conv)) {
    job.fold = pad_fold_of(job.conv);
    job.conv = with_padding_as_image(job.conv);
  }
  job.sum = correlation_of(job.conv);
  require(source_is_addressable(job.sum, conv.dynamic) && factor_is_addressable(job.sum, conv.dynamic),
          "needs operands with contiguous channels (for tf32, those that are summed), and with offsets and other "
          "strides that are multiples of 16 bytes");
  job.factor_along_columns = factor_along_columns(job.sum, conv.dynamic);
  job.sum.shuffle.run = shuffle_run(job);
  job.result_is_mappable = result_is_mappable(job.sum, conv.dynamic);
  job.result_vector = element_vector(job.sum);
  require(!job.fold.is_present() || (job.result_is_mappable && job.sum.columns() % kFoldedVector == 0),
          "takes pad_mode in bwd-data only for a 16-bit result with contiguous channels, in multiples of 16 bytes");
  return job;
}

Obstacle lay_out(const Job& job, Layout& layout) {
  const Config& config = layout.config;
  const Box& box = config.box;
  const int chunk_bytes = config.chunk * element_bytes(job);
  if (config.warpgroups() > 3) return "takes at most 3 warpgroups";
  if (chunk_bytes != 32 && chunk_bytes != 64 && chunk_bytes != 128) return "takes chunks of 32, 64 or 128 bytes";
  if (product(box.w, box.h, box.d, box.n) > kLargestSide) return "takes boxes of at most 256 pixels";
  if (job.sum.shuffle.is_present() && box.d > 1) return "needs a box's depth for the subpixels";

  if (Obstacle obstacle = (job.sum.taps_are_rows ? lay_out_taps : lay_out_pixels)(job, layout)) return obstacle;
  if (config.amends_widely && !is_amended(job.conv)) return "has no padding mode or prologue to amend its source with";
  if (is_amended(job.conv)) layout.amenders = (config.amends_widely ? 4 : 2) * kWarpItems;
  if (config.teams > 1 && !takes_teams(job.conv)) return "has teams only for a prologue with no padding mode";
  if (layout.amenders / kWarpItems % config.teams != 0) return "needs teams of whole warps";
  layout.amenders /= config.teams;
  if (layout.part_rows > most_rows(job, layout)) return "has too few registers for its rows";
  if (job.conv.prologue.is_present()) lay_out_runs(job, layout);
  layout.tiles = ceil_div(job.sum.columns(), int64_t{config.column_parts} * kPartColumns) * layout.row_tiles *
                 job.sum.groups * job.sum.phases();
  return lay_out_rings(job, layout);
}

}  // namespace clconv::core::hopper
