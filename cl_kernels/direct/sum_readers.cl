// One sum of a shift convolution's data gradient. At most two outputs read an element of x: the one that its channel's
// shift leads from, and with edge=keep the one that lies on it.

#include "direct/sum.cl"

INLINE void add_reader(Sum* sum, Operands operands, index4 pixel, const Sizes sizes) {
  if (!is_in_image(pixel, sizes) || pixel.x % DIVISORS.x != 0 || pixel.y % DIVISORS.y != 0) return;
  pixel.w = 0;
  const index_t first = offset_of(pixel / DIVISORS, SOURCE_TERM_STRIDES);
#pragma unroll 4
  for (index_t channel = 0; channel < TERM_EXTENTS.w; ++channel) {
    add_product(sum, operands, first + channel * SOURCE_TERM_STRIDES.w, channel * FACTOR_STRIDES.w);
  }
}

INLINE sum_t sum_terms(Operands operands, index4 row, const Sizes sizes) {
  Sum sum = {0};
  const index4 from = row - shift_of(operands.shifts, operands.column);
  if (!is_kept(from, sizes)) add_reader(&sum, operands, from, sizes);
  if (is_kept(row, sizes)) add_reader(&sum, operands, row, sizes);
  return total_of(sum);
}
