// A plane is one phase of one channel of one image's result. Its phases are so fine, and its terms fall into so many
// classes, that within a class both a row and a term move the source by one slot, whatever the strides and dilations.
//
// @param PLANE_COUNT      planes of the result
// @param FASTEST_FIRST    the order in which planes are counted: 0 is the phase, 1 the channel and 2 the row channel
// @param TERM_CLASSES     classes of a phase's terms, as (w, h, d, 1)
// @param SLOT_STEPS       how far apart the slots lie in the source, as (w, h, d, 1)
// @param REVERSES_FACTOR  whether terms count from the filter's last tap, so that they move the source forwards

#include "common/phase.cl"

typedef struct {
  Phase phase;  // whose first row has the row channel
  index_t channel;
  bool exists;
} Plane;

// A plane that does not exist is the last one again.
INLINE Plane find_plane(index_t index, const Sizes sizes) {
  const index_t extents[3] = {PHASES, GROUPS * COLUMNS, ROW_EXTENTS.w};
  const int order[3] = {FASTEST_FIRST};
  index_t rest = min(index, (index_t)PLANE_COUNT - 1), digits[3];
  UNROLL for (int i = 0; i < 2; ++i) digits[order[i]] = take_digit(&rest, extents[order[i]]);
  digits[order[2]] = rest;

  Plane plane = {find_phase(digits[0], sizes), digits[1], index < PLANE_COUNT};
  plane.phase.first_row.w = digits[2];
  return plane;
}

// The terms of one class, from one of them on.
typedef struct {
  index4 first;  // as the phase counts them
  index4 count;
} Terms;

INLINE Terms terms_from(Plane plane, index4 term_class, index4 first_in_class) {
  const index4 first = term_class + first_in_class * TERM_CLASSES;
  const Terms terms = {first, CEIL_DIV(plane.phase.terms - first, TERM_CLASSES)};
  return terms;
}

// Evenly spaced positions in one channel of a tensor.
typedef struct {
  index_t offset;  // of the channel
  index4 first, steps;
  index4 extents, strides;
} Lattice;

INLINE Lattice source_lattice(Plane plane, index4 first_row, Terms terms, const Sizes sizes) {
  const Lattice lattice = {plane.channel / COLUMNS * SOURCE_GROUP_STRIDE +
                               plane.phase.first_row.w * SOURCE_ROW_STRIDES.w + terms.first.w * SOURCE_TERM_STRIDES.w,
                           plane.phase.origin + first_row * SLOT_STEPS + terms.first * PHASE_TERM_STEPS, SLOT_STEPS,
                           SOURCE_EXTENTS, SOURCE_TERM_STRIDES};
  return lattice;
}

INLINE Lattice factor_lattice(Plane plane, Terms terms, const Sizes sizes) {
  const index4 first = plane.phase.first_term + terms.first * TERM_PERIODS, steps = TERM_CLASSES * TERM_PERIODS;
  const Lattice lattice = {plane.channel / COLUMNS * FACTOR_GROUP_STRIDE +
                               plane.channel % COLUMNS * FACTOR_COLUMN_STRIDE + terms.first.w * FACTOR_STRIDES.w,
                           REVERSES_FACTOR ? TERM_EXTENTS - 1 - first : first, REVERSES_FACTOR ? -steps : steps,
                           TERM_EXTENTS, FACTOR_STRIDES};
  return lattice;
}
