// With a constant filter, the sums of whole columns are prepared, and the first split takes the source's zero point out
// for all. It does so after the main loop: with sums that do not start as constants, NVIDIA's assembler orders the loop
// badly, and Intel's compiler keeps them in memory.
//
// @param COLUMN_SUMS_AT  bytes from the factor to them. A buffer of their own would slow each enqueue down

#include "igemm/zero_points.cl"

INLINE void add_column_terms(Sums sums, TileZeros zeros, const global operand_t* factor, View view, Corner corner,
                             index_t split, const Sizes sizes) {
  const global uint* column_sums = (const global uint*)(factor + COLUMN_SUMS_AT);
  const uint weight = split == 0 ? -zeros.a : 0, flips = (uint)view.terms.count * 128 * B_IS_FLIPPED;
  UNROLL for (int j = 0; j < ITEM_N; ++j) {
    index_t column = corner.column + sum_n(j);
    if (COLUMNS % TILE_N != 0) column = min(column, (index_t)(COLUMNS - 1));
    const uint term = weight * (column_sums[CHANNEL_OF(corner.group * COLUMNS + column)] - flips);
    UNROLL for (int i = 0; i < ITEM_M; ++i) SUM_AT(sums, i, j) = as_int(SUM_AT(sums, i, j) + term);
  }
}
