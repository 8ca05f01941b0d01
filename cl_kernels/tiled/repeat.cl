// A padding mode for tiled/stage.cl. An element of the padding is read where it would lie, plus a detour.

#include "tiled/stage.cl"  // @as side_

INLINE index_t side_column_detour(index_t column, const Sizes sizes) {
  const index_t pixel = (column < 0 ? column - SIDE_MERGED + 1 : column) / SIDE_MERGED;
  return (padded_position(pixel, SIDE_EXTENTS.x / SIDE_MERGED) - pixel) * SIDE_MERGED * SIDE_STRIDES.x;
}

// That of a copy. The elements of a vector each have their own along the row.
INLINE index_t side_detour(index_t column, index_t row, const Sizes sizes) {
  return (SIDE_READ_UNIT > 1 ? 0 : side_column_detour(column, sizes)) +
         (SIDE_FOLD ? 0 : (padded_position(row, SIDE_EXTENTS.y) - row) * SIDE_STRIDES.y);
}

// A vector lies in the image or in the padding as a whole. There it is put together from single elements.
INLINE void side_gather(local staged_t* to, const global operand_t* from, index_t column, const Sizes sizes) {
  PACK(staged, SIDE_READ_UNIT) staged;
  UNROLL for (int i = 0; i < SIDE_READ_UNIT; ++i) {
    staged.at[i] = to_staged(from[i + side_column_detour(column + i, sizes)]);
  }
  *(local BITS(staged, SIDE_READ_UNIT)*)to = BITS_OF(staged);
}
