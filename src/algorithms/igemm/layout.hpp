// How one work-group of the implicit GEMM is laid out: who copies what, and where it lies in local memory.
#pragma once

#include "algorithms/common/cost_model.hpp"
#include "algorithms/igemm/unit.hpp"
#include "algorithms/igemm/view.hpp"

namespace clconv::core::igemm {

/// One operand's way into its tile; see igemm/stage.cl.
struct Staging {
  int lines = 0, terms = 0;
  bool along_terms = false;
  int vector = 1;
  int line_lanes = 1, term_lanes = 1;
  int line_turns = 1, term_turns = 1;
  int line_pitch = 1, term_pitch = 1;
  int elements = 0;  // of the tile, with its padding
  bool async = false;

  int copies() const { return line_turns * term_turns; }
  bool transposes() const { return (along_terms ? term_pitch : line_pitch) != 1; }
};

/// A shifted source's way from its staged halo into the tile that is multiplied; see igemm/halo.cl.
struct Shifting {
  Staging tile;
  int pixels = 0;  // of the halo, on each side
  int guard_slots = 0;
};

struct GroupLayout {
  Tiling tiling;
  Mapping mapping;
  Staging source, factor;
  int store_vector = 1;
  int slice_rows = 0, slice_elements = 0;  // see igemm/store_tile.cl
  Footprint footprint;
  std::optional<Shifting> shifting{};
};

/// Refuses a tiling that does not fit the unit or the device.
GroupLayout lay_out(const Conv& conv, const View& view, const Unit& unit, const Tiling& tiling,
                    const DeviceInfo& device);

/// Adds the tile's defines.
void describe(const GroupLayout& layout, KernelBuilder& kernel);

/// Adds the files that stage both operands.
void include_staging(const GroupLayout& layout, KernelBuilder& kernel);

}  // namespace clconv::core::igemm
