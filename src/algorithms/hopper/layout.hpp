// What a configuration comes to: its tiles, its steps, and its stages in local memory. The kernels under
// cl_kernels/hopper/ use the same names.
#pragma once

#include <array>

#include "algorithms/common/joined_sum.hpp"
#include "algorithms/common/refusal.hpp"
#include "algorithms/hopper/config.hpp"
#include "algorithms/hopper/job.hpp"

namespace clconv::core::hopper {

inline constexpr int kMapBytes = 128;
inline constexpr int kSwizzlePeriod = 1024;
inline constexpr int kWarpgroupItems = 128;
inline constexpr int kWarpItems = 32;
inline constexpr int kLargestSide = 256;  // of a box, and of a part's rows
inline constexpr int kRowGroup = 8;       // rows that wgmma reads together
inline constexpr int kSliceBytes = 32;    // of the terms in one wgmma
inline constexpr int kRunBytes = 128;     // of one channel's pixels, in a stage whose rows are those
inline constexpr int kShareReads = 64;    // that each lane of a gathering warp has on their way at once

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
  int64_t row_tiles = 0, column_tiles = 0;
  int64_t tiles = 0;                 // of one split
  int64_t steps = 0, tile_uses = 0;  // of the longest tile

  int source_blocks = 1;     // of a stage, each with its tensor map
  int store_maps = 0;        // of each warpgroup
  bool stages_runs = false;  // a row of a planar operand's stage is pixels of one channel
  int producers = 2;         // warps
  int step_shares = 0;       // that the gathering warps take in turn
  int source_load_bytes = 0, source_block_bytes = 0, source_part_bytes = 0, source_stage_bytes = 0;
  int factor_part_bytes = 0;
  bool stores_boxes = false;
  int staging_bytes = 0;    // of each warpgroup
  int64_t block_steps = 0;  // after which a running sum is set aside, unless it is never that long
  int tops_bytes = 0;       // of each warpgroup, if it sets them aside in local memory
  int64_t local_bytes = 0;  // of all
  int source_stages = 0, factor_stages = 0;
  int source_lead = 0;               // of those, that a source from memory has taken from a factor in the cache
  int amenders = 0;                  // work-items that give a stage its padding mode and its prologue
  int part_runs = 0, run_turns = 0;  // of the prologue, for each warp

  int items() const { return config.warpgroups() * kWarpgroupItems + producers * kWarpItems + amenders * config.teams; }
  bool copies_runs() const { return stages_runs && config.gatherers == 0; }
  /// Pixels from one group of rows to the next, and from one line of the box to the next, where they are multiplied.
  int group_pitch() const { return config.wide_halo ? source_box.w : kRowGroup; }
  int line_pitch() const { return (config.wide_halo ? source_box : config.box).line(); }
  int prologue_parts() const { return source_blocks * config.box.n; }
  int maps() const { return 1 + source_blocks + config.warpgroups() * store_maps; }
  /// The uses that a ring of so many source stages can load ahead. A shifted source is free as soon as it is gathered.
  double source_reach(int stages, double step_uses) const {
    return (stages - (shifted_tile_bytes > 0 ? 0 : 1)) * step_uses;
  }
  int longest_run() const { return config.warpgroups() < 3 ? 16 : 8; }  // of pixels that a warp gathers in registers
  Joints joints() const {
    return {tiles * config.warpgroups(), config.splits, kWarpgroupItems, part_rows / 2, config.spreads};
  }
  int factor_stage_bytes() const { return config.column_parts * factor_part_bytes; }
};

/// The side of a box that lies along the contiguous axis of a planar result, if its pixels follow each other in a part.
int run_side(const Job& job, const Box& box);

/// Works out the rest of `layout` from its configuration, unless that does not fit.
Obstacle lay_out(const Job& job, Layout& layout);

}  // namespace clconv::core::hopper
