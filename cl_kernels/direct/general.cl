// Any pass of any convolution, one element of the result a work-item. With rows and terms as (w, h, d, channel):
//
//   result[row, column] = sum over terms of source[(row * ROW_STEPS + term * TERM_STEPS + ORIGIN) / DIVISORS]
//                                           * factor[term, column]
//
// where the division leaves no remainder. src/algorithms/common/correlation.hpp says what these are in each pass.

#define BLOCK_TERMS 4096  // long sums go block by block, which keeps their rounding error small

// Where a term reads the source along one axis, or -1 in the padding and between the elements.
#define SOURCE_POSITION(axis, term) \
  exact_position(row.axis* ROW_STEPS.axis + (term) * TERM_STEPS.axis + ORIGIN.axis, DIVISORS.axis, SOURCE_EXTENTS.axis)

INLINE index_t exact_position(index_t scaled, index_t divisor, index_t extent) {
  return scaled >= 0 && scaled % divisor == 0 && scaled / divisor < extent ? scaled / divisor : -1;
}

INLINE sum_t sum_terms(const global operand_t* source, const global operand_t* factor, index4 row, const Sizes sizes) {
  sum_t total = 0, block = 0;
  int block_terms = 0;
  index4 term = 0, position = 0;
  NO_UNROLL for (term.z = 0; term.z < TERM_EXTENTS.z; ++term.z) {
    if ((position.z = SOURCE_POSITION(z, term.z)) < 0) continue;
    NO_UNROLL for (term.y = 0; term.y < TERM_EXTENTS.y; ++term.y) {
      if ((position.y = SOURCE_POSITION(y, term.y)) < 0) continue;
      NO_UNROLL for (term.x = 0; term.x < TERM_EXTENTS.x; ++term.x) {
        if ((position.x = SOURCE_POSITION(x, term.x)) < 0) continue;
        const index_t source_at = offset_of(position, SOURCE_TERM_STRIDES), factor_at = offset_of(term, FACTOR_STRIDES);
#pragma unroll 4
        for (index_t channel = 0; channel < TERM_EXTENTS.w; ++channel) {
          block += operand_to_sum(source[source_at + channel * SOURCE_TERM_STRIDES.w]) *
                   operand_to_sum(factor[factor_at + channel * FACTOR_STRIDES.w]);
          if (++block_terms == BLOCK_TERMS) total += block, block = 0, block_terms = 0;
        }
      }
    }
  }
  return total + block;
}

KERNEL direct_general(BUFFER(const operand_t, source), BUFFER(const operand_t, factor), OUTPUT_PARAMETERS,
                      const Sizes sizes) {
  const Output output = OUTPUT_FROM_PARAMETERS;
  index_t rest = get_global_id(0), channel = 0;
  if (rest >= ELEMENTS) return;

  // Neighbouring work-items write neighbouring elements.
  index4 row;
  if (COLUMNS_ARE_FASTEST) channel = take_digit(&rest, GROUPS * COLUMNS);
  row.x = take_digit(&rest, ROW_EXTENTS.x);
  row.y = take_digit(&rest, ROW_EXTENTS.y);
  row.z = take_digit(&rest, ROW_EXTENTS.z);
  if (!COLUMNS_ARE_FASTEST) channel = take_digit(&rest, GROUPS * COLUMNS);
  row.w = rest;
  const index_t group = channel / COLUMNS, column = channel % COLUMNS;

  source += source_offset + group * SOURCE_GROUP_STRIDE + row.w * SOURCE_ROW_STRIDES.w;
  factor += factor_offset + group * FACTOR_GROUP_STRIDE + column * FACTOR_COLUMN_STRIDE;
  store_result(output, load_channel(output, channel), offset_of(row, RESULT_STRIDES) + channel * RESULT_COLUMN_STRIDE,
               offset_of(row, RESIDUAL_STRIDES) + channel * RESIDUAL_COLUMN_STRIDE,
               sum_terms(source, factor, row, sizes));
}
