// Filters that stay in local memory while a work-group goes through many tiles. The kernel says where each belongs.
//
// @param IS_FORWARD       whether the pass is fwd, and not bwd-data
// @param FILTER_PITCH     from one staged filter to the next
// @param FILTER_ELEMENTS  elements that the filters take in local memory
// @param FILTER_BATCH     weights that a work-item reads at once
// @param FILTER_UNROLL    batches of weights that are unrolled together
// @param TILES            tiles of all images
// @param SHARES           work-groups that share the tiles, with the same filters

#include "tiled/basics.cl"

#define FILTER_ROWS (TAPS_D * TAPS_H)

INLINE int filter_place(int column, int channel, int row, int x);

// Reads them in the order of w, whose outer dimension is the columns in fwd and the term channels in bwd-data.
// The rest of the FILTER_ELEMENTS become zeros.
INLINE void stage_filters(local staged_t* filters, const global operand_t* factor, int first, int columns) {
  NO_UNROLL for (int i = get_local_id(0); i < FILTER_ELEMENTS / 8; i += GROUP_SIZE)((local uint4*)filters)[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  const int outers = IS_FORWARD ? TILE_COLUMNS : TERM_CHANNELS, inners = IS_FORWARD ? TERM_CHANNELS : TILE_COLUMNS;
  const bool inners_are_fastest = (IS_FORWARD ? FACTOR_STRIDES.w : FACTOR_COLUMN(1)) == 1;
#pragma unroll FILTER_UNROLL
  for (int lane = get_local_id(0); lane < CEIL_DIV(outers, FILTER_BATCH) * inners * FILTER_ROWS * TAPS_W;
       lane += GROUP_SIZE) {
    int rest = lane, inner = inners_are_fastest ? take_lane(&rest, inners) : 0;
    const int x = take_lane(&rest, TAPS_W), row = take_lane(&rest, FILTER_ROWS);
    if (!inners_are_fastest) inner = take_lane(&rest, inners);
    UNROLL for (int i = 0; i < FILTER_BATCH; ++i) {
      const int outer = rest * FILTER_BATCH + i;
      const int column = IS_FORWARD ? outer : inner, channel = IS_FORWARD ? inner : outer;
      if (outers % FILTER_BATCH != 0 && outer >= outers) continue;
      const index_t at =
          offset_of((index4)(x, row % TAPS_H, row / TAPS_H, channel), FACTOR_STRIDES) + FACTOR_COLUMN(first + column);
      filters[filter_place(column, channel, row, x)] = columns == TILE_COLUMNS || column < columns ? factor[at] : 0;
    }
  }
}
