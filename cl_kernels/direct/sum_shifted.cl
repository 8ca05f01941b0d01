// One sum of a shift convolution's forward pass or weight gradient: a 1x1 convolution that reads x where the shifts
// say.

#include "direct/sum.cl"

INLINE sum_t sum_terms(Operands operands, index4 row, const Sizes sizes) {
  Sum sum = {0};
  index4 term = 0;
  NO_UNROLL for (term.w = 0; term.w < TERM_EXTENTS.w; ++term.w) {
    const index4 shift = shift_of(operands.shifts, TAPS_ARE_ROWS ? row.w : term.w);
#if HAS_PROLOGUE
    operands.affine = affine_of(operands, term.w, sizes);
#endif
    NO_UNROLL for (term.y = 0; term.y < TERM_EXTENTS.y; ++term.y) {
      NO_UNROLL for (term.x = 0; term.x < TERM_EXTENTS.x; ++term.x) {
        index4 position = row * ROW_STEPS + term * TERM_STEPS;
        position.w = term.w;
        if (!is_kept(position, sizes)) position += shift;
        if (!is_in_image(position, sizes)) continue;
        add_product(&sum, operands, offset_of(position, SOURCE_TERM_STRIDES), offset_of(term, FACTOR_STRIDES));
      }
    }
  }
  return total_of(sum);
}
