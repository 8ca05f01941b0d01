// What the layouts of a staged result have in common.
//
// @param RESULT_IS_PACKED  whether the result has 16 bits
// @param STREAMS_RESULT    whether the result is the first to leave the cache

#include "common/store.cl"
#include "hopper/view.cl"

enum { RESULT_MAP, RESIDUAL_MAP };
#define ROW_BYTES (PART_COLUMNS * (int)sizeof(result_t))

// A pair is 16 rows, of which a work-item has 8 sums.
#define FOR_EACH_PAIR(pair) UNROLL for (int pair = 0; pair < CEIL_DIV(ITEM_SUMS, 8); ++pair)
#define FOR_EACH_SUM_OF(pair, i) UNROLL for (int i = 8 * pair; i < 8 * pair + 8; ++i) if (i < ITEM_SUMS)

INLINE MapShape plain_shape(Output output, int map, const Sizes sizes) {
  const global result_t* data = map == RESULT_MAP ? output.result : output.residual;
  const index4 strides = map == RESULT_MAP ? RESULT_STRIDES : RESIDUAL_STRIDES;
  const MapShape shape = {data, GROUPS * COLUMNS, ROW_EXTENTS, strides, ROW_BYTES, BOX, ROW_PERIODS};
  return shape;
}

INLINE index_t first_channel(Tile tile) { return tile.index.group * COLUMNS + part_column(tile.index); }

INLINE BoxPlace row_place(Tile tile, int row, const Sizes sizes) {
  index4 at;
  locate_row(tile, row, &at, sizes);
  const BoxPlace place = {first_channel(tile), at};
  return place;
}
