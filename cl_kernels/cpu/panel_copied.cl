// Panels of a factor that is as the caller has it. Each is copied to local memory just before it is multiplied.
//
// @param FACTOR_SPAN  elements from the factor's first to its last

#include "cpu/window.cl"

typedef operand_t factor_t;
typedef const local Vector* Panel;

#define PANEL_ROOM (MOST_TERMS * TILE_VECTORS)

// For a box of a phase's terms, and the `lanes` lanes from that group and column on.
INLINE Panel take_panel(local Vector* room, const global factor_t* factor, index_t group, index_t column, int lanes,
                        Phase phase, Box terms, const Sizes sizes) {
#if IS_QUANTISED
  const Operand whole = {factor, FACTOR_SPAN, 256 * FACTOR_IS_UNSIGNED};
#else
  const Operand whole = {factor, FACTOR_SPAN};
#endif
  const index4 extents = in_order(terms.extents, TERMS_CHANNEL_FIRST);
  const index_t at = group * FACTOR_GROUP_STRIDE + column * FACTOR_COLUMN_STRIDE +
                     offset_of(phase.first_term + terms.first * TERM_PERIODS, FACTOR_STRIDES);
  load_lanes(room, dense_strides(extents), whole, at, extents,
             in_order(FACTOR_STRIDES * TERM_PERIODS, TERMS_CHANNEL_FIRST),
             LANES_ARE_GROUPS ? FACTOR_GROUP_STRIDE : FACTOR_COLUMN_STRIDE, lanes);
  return room;
}
