// Chunks, the dense parts of a product's matrices that lie in the workspace. Each work-item moves one element.
//
// @param FIRST_OUTER              where the chunk starts along the matrix's first dimension
// @param FIRST_INNER              where the chunk starts along the matrix's second dimension
// @param OUTER_COUNT              extent of the chunk along the matrix's first dimension
// @param INNER_COUNT              extent of the chunk along the matrix's second dimension
// @param INNER_IS_FASTEST         whether the chunk lies row by row
// @param ROW_CHANNEL_IS_FASTEST   whether a row's channel digit is its fastest, and not its slowest
// @param TERM_CHANNEL_IS_FASTEST  whether a term's channel digit is its fastest, and not its slowest

#include "common/geometry.cl"
#include "common/operands.cl"

// The element's place along the matrix's two dimensions. Returns false past the chunk's end.
INLINE bool locate(index_t* outer, index_t* inner, const Sizes sizes) {
  const index_t element = get_global_id(0);
  *outer = FIRST_OUTER + (INNER_IS_FASTEST ? element / INNER_COUNT : element % OUTER_COUNT);
  *inner = FIRST_INNER + (INNER_IS_FASTEST ? element % INNER_COUNT : element / OUTER_COUNT);
  return element < OUTER_COUNT * INNER_COUNT;
}

// A row or a term as (w, h, d, channel).
INLINE index4 ordered_digits(index_t index, index4 extents, bool channel_is_fastest) {
  const index_t channel = channel_is_fastest ? take_digit(&index, extents.w) : 0;
  index4 digits = digits_of(index, extents);
  if (channel_is_fastest) digits.w = channel;
  return digits;
}

#define ROW_DIGITS(row) ordered_digits(row, ROW_EXTENTS, ROW_CHANNEL_IS_FASTEST)
#define TERM_DIGITS(term) ordered_digits(term, TERM_EXTENTS, TERM_CHANNEL_IS_FASTEST)
#define CHUNK_PARAMETERS BUFFER(const float, source), BUFFER(const float, factor), BUFFER(float, chunk)
