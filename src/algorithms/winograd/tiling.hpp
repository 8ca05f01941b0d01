// How Winograd cuts a problem's three tensors into patches. Only height and width are transformed; the depth axis stays
// as it is, inside the product.
#pragma once

#include <array>

#include "algorithms/winograd/toom_cook.hpp"
#include "problem/conv.hpp"

namespace clconv::core {

/// The outputs of one tile, along height and width.
using TileShape = std::array<int, 2>;

inline constexpr int kMostPoints = 9;  // along one axis

struct PatchAxis {
  Matrix matrix;  // points x elements of a patch
  int64_t tiles = 1;
  int64_t step = 0, term_step = 1, origin = 0;

  int points() const { return static_cast<int>(matrix.size()); }
  int elements() const { return static_cast<int>(matrix[0].size()); }
};

/// The patches of one tensor. A filter is seen as C images of K channels, each image one tile.
struct Patches {
  bool of_filter = false;
  std::array<PatchAxis, 2> axes;  // height, width
  int64_t images = 0, channels = 0, depth = 1;
  PadMode pad_mode = PadMode::zeros;
  double change_instructions = 0;  // for each element, where it goes through a prologue

  int points() const { return axes[0].points() * axes[1].points(); }
  int elements() const { return axes[0].elements() * axes[1].elements(); }
  int64_t tiles() const { return images * axes[0].tiles * axes[1].tiles; }

  /// Of one tile's transform, over all channels and depths.
  int64_t tile_bytes() const { return points() * channels * depth * bytes_of(Type::f32); }
};

struct Tiling {
  Patches x, w, y;
  double error_growth = 1;
  double error_aimed_at = 0;  // relative, before the result is rounded

  /// The most products that one sum may have, if the result is to keep well within the library's error bound.
  int64_t most_terms() const;
};

/// Refuses the problems that Winograd does not take with any tile.
void require_winograd_applies(const Conv& conv);

/// How many tiles of `outputs` cover the height (0) or the width (1).
int64_t tiles_along(const Conv& conv, int index, int outputs);

/// Refuses a shape with too many points.
Tiling tiling_of(const Conv& conv, const TileShape& shape);

}  // namespace clconv::core
