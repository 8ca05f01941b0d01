// With a constant filter, the sums of whole columns are prepared, and the first split takes the source's zero point out
// for all. That costs nothing before the main loop, where the sums are still 0.
//
// @param COLUMN_TERMS_GO_FIRST  whether it is done there. Intel's compiler would then keep the sums in memory

#include "igemm/zero_points.cl"

INLINE void add_column_terms(Sums sums, TileZeros zeros, const global uint* column_sums, View view, Corner corner,
                             index_t split, const Sizes sizes) {
  const uint weight = split == 0 ? -zeros.a : 0, flips = (uint)view.terms.count * 128 * B_IS_FLIPPED;
  UNROLL for (int j = 0; j < ITEM_N; ++j) {
    index_t column = corner.column + sum_n(j);
    if (COLUMNS % TILE_N != 0) column = min(column, (index_t)(COLUMNS - 1));
    const uint term = weight * (column_sums[CHANNEL_OF(corner.group * COLUMNS + column)] - flips);
    UNROLL for (int i = 0; i < ITEM_M; ++i) SUM_AT(sums, i, j) = as_int(SUM_AT(sums, i, j) + term);
  }
}
