// A part of a planar result in the staging area: for each run of its rows, a box of all its columns.
//
// @param RUN_ROWS   rows of a run, a multiple of 8
// @param RUN_ALONG  1 on the result's contiguous axis

#include "arch/hopper_local.cl"
#include "hopper/runs.cl"
#include "hopper/staging.cl"
#if RESULT_IS_PACKED
#include "hopper/staged_matrices.cl"
#endif

#define RUN_BYTES (RUN_ROWS * (int)sizeof(result_t))
#define RUN_BOX_BYTES (PART_COLUMNS * RUN_BYTES)
#define FOR_EACH_RUN(run) NO_UNROLL for (int run = 0; run < PART_ROWS / RUN_ROWS; ++run)

INLINE MapShape staged_shape(Output output, int map, const Sizes sizes) {
  return shape_of_runs(plain_shape(output, map, sizes), RUN_ALONG, RUN_BYTES, PART_COLUMNS,
                       map == RESULT_MAP ? RESULT_COLUMN_STRIDE : RESIDUAL_COLUMN_STRIDE);
}

// Of one of this warp's columns, and a row within the run that has row `near`. Eight columns are the swizzle's period.
INLINE uint staged_at(uint staging, uint column, int near, uint further) {
  const uint own = swizzled(column * RUN_BYTES + (near % RUN_ROWS + further) * sizeof(result_t), RUN_BYTES);
  return from_here_on(staging + warp_column() * RUN_BYTES + own) + near / RUN_ROWS * RUN_BOX_BYTES;
}

#if RESULT_IS_PACKED
// The upper half of the lanes have the pair's second 8 rows.
INLINE uint matrix_row(uint staging, int pair) {
  const int first = pair * 16, second = MIN(first + 8, PART_ROWS - 8);
  if (RUN_ROWS % 16 == 0) return staged_at(staging, lane() % 16, first, lane() / 16 * 8);
  return lane() < 16 ? staged_at(staging, lane() % 16, first, 0) : staged_at(staging, lane() % 16, second, 0);
}

INLINE void read_staged(uint staging, int pair, float values[8]) {
  read_matrices(matrix_row(staging, pair), false, values);
}

INLINE void write_staged(uint staging, int pair, const float sums[ITEM_SUMS]) {
  write_matrices(matrix_row(staging, pair), false, pair, sums);
}
#else
INLINE uint sum_at(uint staging, int i) {
  return staged_at(staging, lane() / 4, i / 4 * 8, lane() % 4 * 2) + i / 2 % 2 * 8 * RUN_BYTES + i % 2 * 4;
}

INLINE void read_staged(uint staging, int pair, float values[8]) {
  FOR_EACH_SUM_OF(pair, i) values[i % 8] = as_float(load_word(sum_at(staging, i)));
}

INLINE void write_staged(uint staging, int pair, const float sums[ITEM_SUMS]) {
  FOR_EACH_SUM_OF(pair, i)
  if (i % 2 == 0) store_two_words(as_uint2((float2)(sums[i], sums[i + 1])), sum_at(staging, i));
}
#endif

INLINE BoxPlace run_place(Tile tile, int run, const Sizes sizes) {
  return place_of_run(row_place(tile, run * RUN_ROWS, sizes), RUN_ALONG);
}

INLINE void load_staged(uint staging, Maps maps, int map, Tile tile, uint loaded, const Sizes sizes) {
  FOR_EACH_RUN(run) {
    load_box(staging + run * RUN_BOX_BYTES, map_at(maps, map), run_place(tile, run, sizes), loaded, STREAMS_RESULT);
  }
}

INLINE void store_staged(uint staging, Maps maps, Tile tile, const Sizes sizes) {
  FOR_EACH_RUN(run) {
    store_box(staging + run * RUN_BOX_BYTES, map_at(maps, RESULT_MAP), run_place(tile, run, sizes), STREAMS_RESULT);
  }
}
