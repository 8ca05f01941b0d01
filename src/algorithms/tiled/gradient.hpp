// What the direct weight gradients share: the tiles and splits of cl_kernels/tiled/gradient_kernel.cl.
#pragma once

#include "algorithms/common/correlation.hpp"
#include "algorithms/tiled/patch.hpp"
#include "algorithms/tiled/search.hpp"

namespace clconv::core::tiled {

/// What a work-group stages at once: some pixels of dy, for a block of the filters.
struct GradientTile {
  int images = 1, height = 1, width = 1;
  int k = 1, c = 1;
};

/// A tile, and how a multiply unit wants it.
struct Gradient {
  const Conv& conv;
  GradientTile tile;
  Patch x, dy;
  bool dy_is_turned = false;  // its patch has the channels for a width, and the pixels of a row for channels
  int64_t group_size = 1;
  int64_t local_elements = 0;
  int64_t tile_terms = 1;  // that a tile adds to one of the unit's sums
  bool truncates = false;  // as it adds
  int64_t lanes = 1;       // whose sums are added up at the end

  /// The work-groups of one split.
  int64_t blocks() const;
  int64_t tiles() const;
  int64_t tiles_down() const;
  int64_t tiles_across() const;
  int64_t staged_elements() const { return (x.is_held ? 1 : 2) * (x.elements() + dy.elements()); }

  /// The registers of a work-item in which the next tile waits.
  int64_t held_registers() const;

  /// The tiles after which the running sums are set aside, or 0.
  int64_t block_tiles(int splits) const;

  /// How many splits fill the device once.
  int splits(const Footprint& footprint, const DeviceInfo& device) const;

  /// Of the first kernel, from a work-group's effort in multiplying one tile and in storing its sums.
  Estimate estimate(int splits, const Footprint& footprint, Effort multiplying, const Effort& storing,
                    const DeviceInfo& device) const;

  /// Of both kernels.
  double seconds(int splits, const Estimate& first, const DeviceInfo& device) const;

  /// Appends both kernels. `kernel` has UNIT and that file's parameters.
  void launch(int splits, const Estimate& first, const Stager& stager, KernelBuilder& kernel, const DeviceInfo& device,
              Recipe& recipe) const;

 private:
  Tensor dy_tensor() const;
};

/// The tensor with its channels and its width exchanged.
Tensor turned(Tensor tensor);

}  // namespace clconv::core::tiled
