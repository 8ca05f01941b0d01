// Panels of a factor that is as the caller has it. Each is copied to local memory just before it is multiplied.
//
// @param FACTOR_SPAN  elements from the factor's first to its last

#include "cpu/window.cl"

typedef operand_t factor_t;
typedef const local Vector* Panel;

#define PANEL_ROOM (MOST_TERMS * TILE_VECTORS)

// `channel` is that of the first lane.
INLINE void subtract_zeros(local Vector* panel, int terms, Zeros zeros, index_t channel, int lanes, const Sizes sizes) {
  PLAIN for (int vector = 0; vector < TILE_VECTORS; ++vector) {
    float own[LANES];
    FOR_EACH_LANE(i) own[i] = factor_zero(zeros, channel + min(vector * LANES + i, lanes - 1) * LANE_CHANNELS);
    PLAIN for (int term = 0; term < terms; ++term) panel[term * TILE_VECTORS + vector] -= LOAD_VECTOR(own);
  }
}

// For a box of a phase's terms, and the `lanes` lanes from that group and column on.
INLINE Panel take_panel(local Vector* room, const global factor_t* factor, Zeros zeros, index_t group, index_t column,
                        int lanes, Phase phase, Box terms, const Sizes sizes) {
  const Operand whole = operand_of(factor, FACTOR_SPAN, FACTOR_IS_UNSIGNED, 0);
  const index4 extents = in_order(terms.extents, TERMS_CHANNEL_FIRST);
  const index_t at = group * FACTOR_GROUP_STRIDE + column * FACTOR_COLUMN_STRIDE +
                     offset_of(phase.first_term + terms.first * TERM_PERIODS, FACTOR_STRIDES);
  load_lanes(room, dense_strides(extents), whole, at, extents,
             in_order(FACTOR_STRIDES * TERM_PERIODS, TERMS_CHANNEL_FIRST),
             LANES_ARE_GROUPS ? FACTOR_GROUP_STRIDE : FACTOR_COLUMN_STRIDE, lanes);
#if IS_QUANTISED
  if (HAS_FACTOR_ZERO) subtract_zeros(room, volume_of(extents), zeros, group * COLUMNS + column, lanes, sizes);
#endif
  return room;
}
