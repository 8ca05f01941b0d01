// A doubled part of a 16-bit, channels-last result in the staging area: a box for each half.

#include "hopper/staged_matrices.cl"

#define HALF_ROW_BYTES (ROW_BYTES / 2)
#define HALF_BYTES (ROUND_UP(PART_ROWS, 16) * HALF_ROW_BYTES)

INLINE MapShape staged_shape(Output output, int map, const Sizes sizes) {
  MapShape shape = plain_shape(output, map, sizes);
  shape.box_bytes = HALF_ROW_BYTES, shape.steps.x *= 2;
  return shape;
}

INLINE uint matrix_row(uint staging, int pair) {
  const uint row = lane() / 16 * 8 + lane() % 8, sixteenth = warp() % 2 * 2 + lane() / 8 % 2;
  const uint own = warp_half() * HALF_BYTES + swizzled(row * HALF_ROW_BYTES + sixteenth * 16, HALF_ROW_BYTES);
  return from_here_on(staging + own) + pair * 16 * HALF_ROW_BYTES;
}

INLINE void read_staged(uint staging, int pair, float values[8]) {
  read_matrices(matrix_row(staging, pair), true, values);
}

INLINE void write_staged(uint staging, int pair, const float sums[ITEM_SUMS]) {
  write_matrices(matrix_row(staging, pair), true, pair, sums);
}

// For a warp of the first half.
INLINE BoxPlace half_place(Tile tile, int which, const Sizes sizes) {
  BoxPlace place = row_place(tile, 0, sizes);
  place.at.x += which * ROW_PERIODS.x;
  return place;
}

INLINE void load_staged(uint staging, Maps maps, int map, Tile tile, uint loaded, const Sizes sizes) {
  UNROLL for (int which = 0; which < 2; ++which) {
    load_box(staging + which * HALF_BYTES, map_at(maps, map), half_place(tile, which, sizes), loaded, STREAMS_RESULT);
  }
}

INLINE void store_staged(uint staging, Maps maps, Tile tile, const Sizes sizes) {
  UNROLL for (int which = 0; which < 2; ++which) {
    store_box(staging + which * HALF_BYTES, map_at(maps, RESULT_MAP), half_place(tile, which, sizes), STREAMS_RESULT);
  }
}
