// One sum of any pass of any convolution, tap by tap.

#include "direct/sum.cl"
#if REPEATS_RESULT
#include "common/repeats.cl"

// The last position that an output reads.
#define LAST_READ ((SOURCE_EXTENTS - 1) * DIVISORS - (TERM_EXTENTS - 1) * TERM_STEPS - ORIGIN)
#endif

#if REPEATS_SOURCE
#include "common/repeats.cl"

// The element of x that a term reads along one axis, or -1 in a gap.
#define SOURCE_POSITION(axis, term)                                                                                \
  repeated_element(row.axis* ROW_STEPS.axis + (term) * TERM_STEPS.axis + ORIGIN.axis, DIVISORS.axis, NEAREST.axis, \
                   SOURCE_EXTENTS.axis)
#else
// Where a term reads the source along one axis, or -1 in the padding and between the elements.
#define SOURCE_POSITION(axis, term) \
  input_position(row.axis* ROW_STEPS.axis + (term) * TERM_STEPS.axis + ORIGIN.axis, DIVISORS.axis, SOURCE_EXTENTS.axis)
#endif

INLINE sum_t sum_terms(Operands operands, index4 row, const Sizes sizes) {
  Sum sum = {0};
  index4 term = 0, position = 0;
#if REPEATS_RESULT
  const index4 element = row;
  FOR_EACH_REPEAT(row, element, -ORIGIN, LAST_READ, ROW_EXTENTS)
#endif
  NO_UNROLL for (term.z = 0; term.z < TERM_EXTENTS.z; ++term.z) {
    if ((position.z = SOURCE_POSITION(z, term.z)) < 0) continue;
    NO_UNROLL for (term.y = 0; term.y < TERM_EXTENTS.y; ++term.y) {
      if ((position.y = SOURCE_POSITION(y, term.y)) < 0) continue;
      NO_UNROLL for (term.x = 0; term.x < TERM_EXTENTS.x; ++term.x) {
        if ((position.x = SOURCE_POSITION(x, term.x)) < 0) continue;
        const index_t source_at = offset_of(position, SOURCE_TERM_STRIDES), factor_at = offset_of(term, FACTOR_STRIDES);
#pragma unroll 4
        for (index_t channel = 0; channel < TERM_EXTENTS.w; ++channel) {
#if HAS_PROLOGUE
          operands.affine = affine_of(operands, channel, sizes);
#endif
#if SHUFFLES_SOURCE
          const index_t channel_at = SHUFFLED_OFFSET((index_t)operands.column / COLUMNS * TERM_EXTENTS.w + channel);
#else
          const index_t channel_at = channel * SOURCE_TERM_STRIDES.w;
#endif
          add_product(&sum, operands, source_at + channel_at, factor_at + channel * FACTOR_STRIDES.w);
        }
      }
    }
  }
  return total_of(sum);
}
