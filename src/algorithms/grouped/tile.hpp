// Whole groups of an image tile in local memory, multiplied row by row. This serves small groups in any layout, and
// depthwise layers whose filter is too large, or whose image is too small, for a walk.
#pragma once

#include "algorithms/grouped/stencil.hpp"

namespace clconv::core {

struct TileConfig {
  int groups = 1, rows = 1, strips = 1, tile_w = 1;
  int block_results = 1;  // the result channels of a work-item
  int lanes = 1;          // the work-items that share a row of the filter
  int splits = 1;
};

void spell(IdCodec& id, TileConfig& config);

/// How a tile of one tensor lies in local memory.
struct Planes {
  int64_t count = 1, rows = 1, columns = 1;
  int64_t row_pitch = 1, plane_pitch = 1;
  bool channels_last = false;
  bool repeats = false, changes = false;  // by a padding mode, and by a prologue
  int vector = 1;                         // the elements of an access to global memory
  int piece = 1;                          // and the floats of one to local memory

  double floats() const;
  double packs() const;
};

/// A configuration, and all that follows from it for one problem.
struct Tile : TileConfig {
  Tile(const Stencil& stencil, const TileConfig& config);

  Obstacle obstacle(const Stencil& stencil, const DeviceInfo& device) const;

  /// The work-items that multiply.
  double items(const Stencil& stencil) const;
  int64_t work_groups(const Stencil& stencil) const;
  Footprint footprint(const Stencil& stencil, const DeviceInfo& device) const;

  Planes source, result;
  bool whole_rows = false;  // one strip covers the image, whose width is compiled in
  int64_t start_w = 0;      // the first source column of the first tile
  int row_run = 1;          // the rows that neighbouring work-items take, before the next strip or group
  int64_t span = 1;         // the source columns that a strip reads
  int64_t tiles_h = 1, tiles_w = 1, tiles = 0, group_blocks = 1;
};

Estimate tile_estimate(const Tile& tile, const Conv& conv, const DeviceInfo& device);
std::vector<Candidate> tile_candidates(const Conv& conv, const DeviceInfo& device);
void build_tile(const Conv& conv, const DeviceInfo& device, std::string_view config, Recipe& recipe);

}  // namespace clconv::core
