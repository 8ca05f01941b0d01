// How one work-group of the implicit GEMM is laid out: who copies what, and where it lies in local memory.
#pragma once

#include "algorithms/common/cost_model.hpp"
#include "algorithms/igemm/unit.hpp"
#include "algorithms/igemm/view.hpp"

namespace clconv::core::igemm {

/// What a work-item does for the sums of a quantised operand's lines; see igemm/zero_points.cl.
struct Lines {
  bool has_gaps = false, is_flipped = false, is_summed = false;
  bool is_summed_ahead = false;  // in place of that; see igemm/column_sums.cl
  int count = 0, sharers = 1;
  double instructions = 0;  // in each stage
};

/// One operand's way into its tile; see igemm/stage.cl.
struct Staging {
  int tile_mn = 0, tile_k = 0;  // mn is m in A and n in B
  bool along_k = false;
  int vector = 1;
  int mn_lanes = 1, k_lanes = 1;
  int mn_turns = 1, k_turns = 1;
  bool k_is_contiguous = false;  // in the tile
  int pitch = 1;                 // from one run to the next
  int swizzle = 1, dealt = 2;    // see matrix/tile.cl
  int swizzled_bands = 1;        // likewise
  bool is_in_blocks = false;     // likewise
  int elements = 0;              // of the tile, with its padding
  AsyncCopy copy = AsyncCopy::none;
  Lines lines{};

  int copies() const { return mn_turns * k_turns; }
  bool transposes() const { return along_k != k_is_contiguous; }

  /// An emulated copy waits in private memory, and costs what one through registers does.
  bool is_in_background() const { return copy == AsyncCopy::native; }
};

/// A shifted source's way from its staged halo into the tile that is multiplied; see igemm/halo.cl.
struct Shifting {
  Staging tile;
  int pixels = 0;  // of the halo, on each side
  int guard_slots = 0;
};

struct GroupLayout {
  Tiling tiling;
  Mapping mapping{};
  Staging a{}, b{};
  bool runs_ahead = false;   // see igemm/order_ahead.cl
  bool stores_runs = false;  // see igemm/store_runs.cl
  int store_vector = 1;
  int slice_m = 0, slice_elements = 0;  // see igemm/store_tile.cl
  Footprint footprint{};
  std::optional<Shifting> shifting{};
};

bool takes_ways(const Conv& conv, const View& view);

/// Works out the rest of `layout` from its tiling, unless that does not fit the unit or the device.
Obstacle lay_out(const Conv& conv, const View& view, const Unit& unit, const DeviceInfo& device, GroupLayout& layout);

/// Those that Intel's compiler takes beyond the footprint's, while it takes vectors of bytes apart to turn them.
int unpacking_registers(const GroupLayout& layout);

/// Sets the parameters of the tiles and their staging, and notes the path of the copies.
void describe(const GroupLayout& layout, const View& view, Type operand, KernelBuilder& kernel, Recipe& recipe);

}  // namespace clconv::core::igemm
