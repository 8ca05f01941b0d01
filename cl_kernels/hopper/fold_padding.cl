// A part that meets the padding of a mode in bwd-data. Its sums are folded before the epilogue, in the staging area.
// That holds half of them in f32, so each warp brings 8 of its columns at a time. The view's rows count from
// the start of the padding.

#include "common/pad_fold.cl"
#include "common/store.cl"
#include "hopper/view.cl"

#define SLAB_COLUMNS (PART_COLUMNS / 2)

INLINE Slab slab_of(Tile tile, uint staging, const Sizes sizes) {
  index4 corner;
  locate_row(tile, 0, &corner, sizes);
  const int item = get_local_id(0) % WARPGROUP;
  const Slab slab = {corner - FOLD_LEADING,       ROW_PERIODS, convert_int4(BOX), SLAB_COLUMNS, item, WARPGROUP,
                     (local float*)(ulong)staging};
  return slab;
}

// A bit for each 8 pixels, if one of them may be padding or be repeated there. The others stay in their registers.
INLINE uint eights_to_fold(Slab slab, const Sizes sizes) {
  bool is_near = false;
  UNROLL for (int index = 0; index < 3; ++index) {
    const PadFoldAxis axis = fold_axis(slab, index, sizes);
    const index_t depth = max(axis.leading, axis.trailing), first = lane() * 8 % (axis.side * axis.pitch);
    const index_t near_start = CEIL_DIV(clamp(depth + 1 - axis.first, (index_t)0, axis.side * axis.step), axis.step);
    const index_t far_end =
        CEIL_DIV(clamp(axis.extent - 1 - depth - axis.first, (index_t)0, axis.side * axis.step), axis.step);
    is_near |= leaves_image(axis) & (first < near_start * axis.pitch || first + 8 > far_end * axis.pitch);
  }
  return lanes_with(is_near);
}

// Moves a round's sums into the slab, or back. Each 8 pixels have the same swizzle.
INLINE void move_sums(Slab slab, float sums[ITEM_SUMS], int round, uint eights, bool back) {
  const uint pixel = slab.item % 4 * 2, column = (uint)slab.item / 4;
  local float *even = slab_place(slab, pixel, column), *odd = slab_place(slab, pixel + 1, column);
  UNROLL for (int eight = 0; eight < ITEM_SUMS / 4; ++eight) {
    const int at = eight * 8 * SLAB_COLUMNS, i = 4 * eight + 2 * round;
    if (!(eights & 1u << eight)) continue;
    if (back) sums[i] = even[at], sums[i + 1] = odd[at];
    if (!back) even[at] = sums[i], odd[at] = sums[i + 1];
  }
}

INLINE void fold_sums(Slab slab, float sums[ITEM_SUMS], const Sizes sizes) {
  if (is_elected()) await_stores_read();
  sync_warpgroup(warp() / 4);
  UNROLL for (int round = 0; round < 2; ++round) {
    move_sums(slab, sums, round, eights_to_fold(slab, sizes), false);
    sync_warpgroup(warp() / 4);
    UNROLL for (int index = 0; index < 3; ++index) {
      const PadFoldAxis axis = fold_axis(slab, index, sizes);
      if (!leaves_image(axis)) continue;
      fold_along(slab, axis);
      sync_warpgroup(warp() / 4);
    }
    move_sums(slab, sums, round, eights_to_fold(slab, sizes), true);
  }
}

// Copies the staged result out, for a box that starts before the image, which the copy engine would not store.
INLINE void copy_staged(Slab slab, global result_t* result, Tile tile, const Sizes sizes) {
  const uint vector = slab.item % 8, first = slab.item / 8;
  const index_t column = part_column(tile.index) + vector * 8;
  const local uint4* staged = (const local uint4*)slab.sums + first * 8 + (vector ^ first % 8);
  result += tile.index.group * COLUMNS + column;
#pragma unroll 4
  for (int turn = 0; turn < CEIL_DIV(PART_ROWS, 16); ++turn) {
    const uint pixel = first + turn * 16;
    const index4 at = slab_position(slab, pixel);
    const uint4 bits = staged[turn * WARPGROUP];
    if (is_in_result(at, sizes) & (pixel < slab_pixels(slab)) & (column < COLUMNS))
      *(global uint4*)(result + offset_of(at, RESULT_STRIDES)) = bits;
  }
  sync_warpgroup(warp() / 4);
}
