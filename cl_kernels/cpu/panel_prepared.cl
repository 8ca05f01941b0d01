// Panels of a prepared filter, which are read where they lie.

#include "cpu/prepared_layout.cl"
#include "cpu/window.cl"

typedef float factor_t;
typedef const global Vector* Panel;

#define PANEL_ROOM 1

// For a box of a phase's terms, and the lanes from that group and column on.
INLINE Panel take_panel(local Vector* room, const global factor_t* factor, index_t group, index_t column, int lanes,
                        Phase phase, Box terms, const Sizes sizes) {
  const index_t other = LANES_ARE_GROUPS ? column : group, lane = LANES_ARE_GROUPS ? group : column;
  const index_t panel = other * CEIL_DIV(ALL_LANES, TILE_LANES) + lane / TILE_LANES;
  const index_t term = prepared_place(terms.first, phase.first_term, TERM_PERIODS, TERM_EXTENTS);
  return (Panel)factor + (panel * volume_of(TERM_EXTENTS) + term) * TILE_VECTORS;
}
