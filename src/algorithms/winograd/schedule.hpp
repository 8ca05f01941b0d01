// The transformed images are several times larger than the images, so the tiles are worked off in chunks.
#pragma once

#include <string>

#include "algorithms/winograd/transforms.hpp"

namespace clconv::core {

struct WinogradConfig {
  TileShape shape{};
  int slice_tiles = 0;       // bwd-weights sums at most so many tiles at a time, for parallelism and for accuracy
  int lanes = 1;             // channels that a work-item of the transforms takes at once
  bool on_cpu = false;       // the product is the CPU kernel's, and not the implicit GEMM's
  std::string multiplier{};  // the configuration of the product
};

inline constexpr int kTileMultiple = 16;  // of a slice, so that the product's loads are aligned
inline constexpr int kMostLanes = 4;      // the floats of the widest access

struct Schedule {
  int64_t chunks = 1, chunk_tiles = 0;
  Points x, w, y;

  /// One chunk's grouped 1x1 convolution of the points, in the pass of `conv`.
  Conv product(const Conv& conv) const;
};

/// Whether the points of so many channels are neighbours in all three tensors.
bool has_lanes(const Conv& conv, int lanes);

/// Refuses where the points cannot fit the workspace, or the error would be too large.
Schedule schedule_of(const Conv& conv, const DeviceInfo& device, const WinogradConfig& config);

}  // namespace clconv::core
