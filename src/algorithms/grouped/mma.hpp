// Small groups on NVIDIA's tensor cores, for 16-bit channels-last tensors. A work-group stages a tile of many groups
// once, and each warp multiplies its own groups with no zeros between them.
#pragma once

#include "algorithms/grouped/stencil.hpp"

namespace clconv::core {

struct MmaConfig {
  int groups = 1, images = 1, rows = 1, columns = 1;
  int cell_warps = 1;  // that share the same channels
  int stages = 1;
  int splits = 1;  // the work-groups that share a block of groups
};

void spell(IdCodec& id, MmaConfig& config);

/// How a tile of one tensor lies in local memory, in chunks of 16 bytes.
struct Pixels {
  int64_t rows = 1, columns = 1, chunks = 1;
  int64_t pixel_pitch = 1, row_pitch = 1, image_pitch = 1;
};

/// A configuration, and all that follows from it for one problem.
struct Mma : MmaConfig {
  Mma(const Stencil& stencil, const MmaConfig& config);

  Obstacle obstacle(const Stencil& stencil, const DeviceInfo& device) const;

  int64_t work_groups(const Stencil& stencil) const;
  Footprint footprint(const Stencil& stencil) const;

  Pixels source, result;
  int64_t tiles_h = 1, tiles_w = 1, tiles = 0, group_blocks = 1;
};

/// What keeps the problem off the tensor cores, whatever the configuration.
Obstacle mma_obstacle(const Stencil& stencil, const DeviceInfo& device);

std::vector<Candidate> mma_candidates(const Conv& conv, const DeviceInfo& device);
void build_mma(const Conv& conv, const DeviceInfo& device, std::string_view config, Recipe& recipe);

}  // namespace clconv::core
