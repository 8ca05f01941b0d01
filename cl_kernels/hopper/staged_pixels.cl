// A part of a 16-bit, channels-last result in the staging area: one box, with a row for each pixel.

#include "hopper/staged_matrices.cl"

#if SHUFFLES_RESULT
// A shuffled part is a box for each of its subpixels. Their rows are shorter, and so is their swizzle.
#define RUN_BYTES (SHUFFLE_RUN * 2)
#define RUN_BOX_BYTES (ROUND_UP(PART_ROWS, 16) * RUN_BYTES)
#define FOR_EACH_RUN(run) UNROLL for (int run = 0; run < PART_COLUMNS / SHUFFLE_RUN; ++run)
#define OWN_STRIDES(map) ((map) == RESULT_MAP ? SHUFFLED_STRIDES : SHUFFLED_RESIDUAL_STRIDES)

INLINE MapShape staged_shape(Output output, int map, const Sizes sizes) {
  MapShape shape = over_subpixels(plain_shape(output, map, sizes), OWN_STRIDES(map));
  shape.box_bytes = RUN_BYTES;
  return shape;
}

INLINE uint staged_offset(uint row, uint sixteenth) {
  const uint sixteenths = RUN_BYTES / 16;
  return sixteenth / sixteenths * RUN_BOX_BYTES + swizzled(row * RUN_BYTES + sixteenth % sixteenths * 16, RUN_BYTES);
}

INLINE BoxPlace run_place(Tile tile, int run, int map, const Sizes sizes) {
  const BoxPlace plain = row_place(tile, 0, sizes);
  return place_among_subpixels(plain.channel + run * SHUFFLE_RUN, plain.at, OWN_STRIDES(map));
}

INLINE void load_staged(uint staging, Maps maps, int map, Tile tile, uint loaded, const Sizes sizes) {
  FOR_EACH_RUN(run) {
    load_box(staging + run * RUN_BOX_BYTES, map_at(maps, map), run_place(tile, run, map, sizes), loaded,
             STREAMS_RESULT);
  }
}

INLINE void store_staged(uint staging, Maps maps, Tile tile, const Sizes sizes) {
  FOR_EACH_RUN(run) {
    if (first_channel(tile) + run * SHUFFLE_RUN >= COLUMNS) break;
    store_box(staging + run * RUN_BOX_BYTES, map_at(maps, RESULT_MAP), run_place(tile, run, RESULT_MAP, sizes),
              STREAMS_RESULT);
  }
}
#else
#define RUN_BYTES ROW_BYTES

INLINE MapShape staged_shape(Output output, int map, const Sizes sizes) {
  MapShape shape = plain_shape(output, map, sizes);
#if FOLDS_PADDING
  shape.extents = IMAGE_EXTENTS;
#endif
  return shape;
}

INLINE uint staged_offset(uint row, uint sixteenth) { return swizzled(row * ROW_BYTES + sixteenth * 16, ROW_BYTES); }

INLINE BoxPlace part_place(Tile tile, const Sizes sizes) {
  BoxPlace place = row_place(tile, 0, sizes);
#if FOLDS_PADDING
  place.at -= FOLD_LEADING;
#endif
  return place;
}

INLINE void load_staged(uint staging, Maps maps, int map, Tile tile, uint loaded, const Sizes sizes) {
  load_box(staging, map_at(maps, map), part_place(tile, sizes), loaded, STREAMS_RESULT);
}

INLINE void store_staged(uint staging, Maps maps, Tile tile, const Sizes sizes) {
  store_box(staging, map_at(maps, RESULT_MAP), part_place(tile, sizes), STREAMS_RESULT);
}
#endif

INLINE uint matrix_row(uint staging, int pair) {
  const uint own = staged_offset(lane() / 16 * 8 + lane() % 8, warp() % 4 * 2 + lane() / 8 % 2);
  return from_here_on(staging + own) + pair * 16 * RUN_BYTES;
}

INLINE void read_staged(uint staging, int pair, float values[8]) {
  read_matrices(matrix_row(staging, pair), true, values);
}

INLINE void write_staged(uint staging, int pair, const float sums[ITEM_SUMS]) {
  write_matrices(matrix_row(staging, pair), true, pair, sums);
}
