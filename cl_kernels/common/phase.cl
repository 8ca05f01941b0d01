// Phases, in which no zeros are summed. A phase is every ROW_PERIODS-th row, with the terms that reach the source from
// them without a remainder. Within it,
//
//   source position = row * PHASE_ROW_STEPS + term * PHASE_TERM_STEPS + origin
//
// so the zeros of a strided gradient or an upsampled input are never visited.
//
// @param HAS_PHASES        whether any divisor is above 1
// @param PHASES            how many phases there are
// @param ROW_PERIODS       how far apart the rows of a phase are
// @param TERM_PERIODS      how far apart the terms of a phase are
// @param PHASE_ROW_STEPS   how far the source position moves from one row of a phase to the next
// @param PHASE_TERM_STEPS  how far the source position moves from one term of a phase to the next

#include "common/geometry.cl"

typedef struct {
  index4 first_row, first_term;
  index4 rows, terms;  // how many, digit by digit
  index4 origin;
} Phase;

#if HAS_PHASES
// The first term for which start + term * step is a multiple of the divisor, or `none`.
INLINE index_t first_whole_term(index_t start, index_t step, index_t divisor, index_t period, index_t none) {
  if (divisor == 1) return 0;
  NO_UNROLL for (index_t term = 0; term < period; ++term) {
    if ((start + term * step) % divisor == 0) return term;
  }
  return none;
}

INLINE Phase find_phase(index_t index, const Sizes sizes) {
  Phase phase;
  phase.first_row = phase.first_term = 0;
  phase.first_row.x = take_digit(&index, ROW_PERIODS.x);
  phase.first_row.y = take_digit(&index, ROW_PERIODS.y);
  phase.first_row.z = take_digit(&index, ROW_PERIODS.z);
  const index4 start = phase.first_row * ROW_STEPS + ORIGIN;
  phase.first_term.x = first_whole_term(start.x, TERM_STEPS.x, DIVISORS.x, TERM_PERIODS.x, TERM_EXTENTS.x);
  phase.first_term.y = first_whole_term(start.y, TERM_STEPS.y, DIVISORS.y, TERM_PERIODS.y, TERM_EXTENTS.y);
  phase.first_term.z = first_whole_term(start.z, TERM_STEPS.z, DIVISORS.z, TERM_PERIODS.z, TERM_EXTENTS.z);
  phase.rows = CEIL_DIV(ROW_EXTENTS - phase.first_row, ROW_PERIODS);
  phase.terms = CEIL_DIV(TERM_EXTENTS - phase.first_term, TERM_PERIODS);
  phase.origin = (start + phase.first_term * TERM_STEPS) / DIVISORS;
  return phase;
}
#else
// With no divisor, one phase has all rows and terms.
INLINE Phase find_phase(index_t index, const Sizes sizes) {
  const Phase phase = {(index4)0, (index4)0, ROW_EXTENTS, TERM_EXTENTS, ORIGIN};
  return phase;
}
#endif
