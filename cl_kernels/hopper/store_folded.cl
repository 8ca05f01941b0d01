// Stores a part that meets the padding of a mode in bwd-data. The view's rows count from the start of that padding. The
// staging area holds half of the part's columns in f32, so the warps take turns in pairs.

#include "common/pad_fold.cl"
#include "hopper/view.cl"

#define SLAB_COLUMNS (PART_COLUMNS / 2)

INLINE Slab slab_of(Tile tile, uint staging, const Sizes sizes) {
  index4 corner;
  locate_row(tile, 0, &corner, sizes);
  const Slab slab = {corner - FOLD_LEADING,       ROW_PERIODS, convert_int4(BOX),           SLAB_COLUMNS,
                     get_local_id(0) % WARPGROUP, WARPGROUP,   (local float*)(ulong)staging};
  return slab;
}

// Each 8 pixels have the same swizzle.
INLINE void fill_slab(Slab slab, const float sums[ITEM_SUMS]) {
  UNROLL for (int i = 0; i < ITEM_SUMS; ++i) {
    const uint column = warp() % 2 * 16 + i / 2 % 2 * 8 + lane() / 4;
    slab_place(slab, lane() % 4 * 2 + i % 2, column)[i / 4 * 8 * SLAB_COLUMNS] = sums[i];
  }
}

INLINE void store_folded(Slab slab, Output output, Tile tile, const float sums[ITEM_SUMS], const Sizes sizes) {
  if (is_elected()) await_stores_read();
  NO_UNROLL for (int round = 0; round < 2; ++round) {
    sync_warpgroup(warp() / 4);
    if (warp() % 4 / 2 == round) fill_slab(slab, sums);
    sync_warpgroup(warp() / 4);
    UNROLL for (int index = 0; index < 3; ++index) {
      const PadFoldAxis axis = fold_axis(slab, index, sizes);
      if (!leaves_image(axis)) continue;
      fold_along(slab, axis);
      sync_warpgroup(warp() / 4);
    }
    const index_t column = tile.index.column + column_part() * PART_COLUMNS + round * SLAB_COLUMNS;
    store_slab(slab, output, tile.index.group * COLUMNS + column, COLUMNS - column, RESULT_VECTOR, sizes);
  }
  fence_for_copies();  // the next tile's residual lands here
  sync_warpgroup(warp() / 4);
}
