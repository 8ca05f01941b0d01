// What a configuration comes to: its tiles, its steps, and its stages in local memory. The kernels under
// cl_kernels/hopper/ use the same names.
#pragma once

#include <array>

#include "algorithms/common/correlation.hpp"
#include "algorithms/common/joined_sum.hpp"
#include "algorithms/common/pad_fold.hpp"
#include "algorithms/common/refusal.hpp"
#include "algorithms/hopper/config.hpp"

namespace clconv::core::hopper {

inline constexpr int kMapBytes = 128;
inline constexpr int kPartColumns = 64;
inline constexpr int kWarpgroupItems = 128;
inline constexpr int kWarpItems = 32;
inline constexpr int kProducerItems = 64;
inline constexpr int kLargestSide = 256;  // of a box, and of a part's rows
inline constexpr int kRowGroup = 8;       // rows that wgmma reads together
inline constexpr int kFoldedVector = 8;   // columns that a part which meets a padding mode stores at once
inline constexpr int kSliceBytes = 32;    // of the terms in one wgmma

/// The problem, as the pipeline sees it.
struct Job {
  Conv conv;
  Correlation sum;
  PadFold fold;  // if it is present, `conv` and `sum` count the padding as a part of dx
  bool factor_along_columns = false;
  bool result_is_mappable = false;  // so that a whole sum leaves as boxes
  int result_vector = 1;            // of a shuffled result that does not
  int64_t local_bytes = 0;

  /// Whether boxes with such a side, along depth, height or width, can fold.
  bool folds(int axis, int side) const {
    return fold.axes.at(axis).fits(side, sum.axes.at(axis).row_period(), fold.axes.at(axis).leading);
  }
};

/// Refuses a problem that the pipeline cannot read.
Job job_of(const Conv& conv, const DeviceInfo& device);

struct Layout {
  Config config;
  int part_rows = 0;
  int slices = 0;  // of a stage's terms

  int use_taps = 1;    // how far apart the taps are that share a copy of the source
  int wide_taps = 1;   // of the width, that share it too
  int uses = 1;        // the most stages of the factor that meet one of the source
  int block_taps = 1;  // bwd-weights: the taps in a block of rows
  int use_lines = 0;   // how far the source moves down from one of those taps to the next
  int halo_lines = 0;
  Box source_box{};            // fwd and bwd-data: of one copy
  int shifted_tile_bytes = 0;  // of a shift convolution, which gathers two such tiles from its copies

  std::array<int64_t, 4> boxes{};  // along (w, h, d, n), within a phase
  int64_t row_tiles = 0;
  int64_t tiles = 0;  // of one split
  int64_t steps = 0;  // of the longest tile

  int source_maps = 1, store_maps = 0;  // the latter of each warpgroup
  int source_load_bytes = 0, source_block_bytes = 0, source_part_bytes = 0, source_stage_bytes = 0;
  int factor_part_bytes = 0;
  bool stores_boxes = false;
  int staging_bytes = 0;  // of each warpgroup
  int source_stages = 0, factor_stages = 0;
  int amenders = 0;                  // work-items that give a stage its padding mode and its prologue
  int part_runs = 0, run_turns = 0;  // of the prologue, for each warp

  int items() const { return config.warpgroups() * kWarpgroupItems + kProducerItems + amenders * config.teams; }
  /// Pixels from one group of rows to the next, and from one line of the box to the next, where they are multiplied.
  int group_pitch() const { return config.wide_halo ? source_box.w : kRowGroup; }
  int line_pitch() const { return (config.wide_halo ? source_box : config.box).line(); }
  int prologue_parts() const { return source_maps * config.box.n; }
  int maps() const { return 1 + source_maps + config.warpgroups() * store_maps; }
  /// The uses that a ring of so many source stages can load ahead. A shifted source is free as soon as it is gathered.
  double source_reach(int stages, double step_uses) const {
    return (stages - (shifted_tile_bytes > 0 ? 0 : 1)) * step_uses;
  }
  int longest_run() const { return config.warpgroups() < 3 ? 16 : 8; }  // of pixels that a warp gathers in registers
  Joints joints() const { return {tiles * config.warpgroups(), config.splits, kWarpgroupItems, part_rows / 2}; }
  int factor_stage_bytes() const { return config.column_parts * factor_part_bytes; }
};

/// Works out the rest of `layout` from its configuration, unless that does not fit.
Obstacle lay_out(const Job& job, Layout& layout);

}  // namespace clconv::core::hopper
