// Stores a tile of sums. They pass through local memory, SLICE_ROWS rows at a time, so that neighbouring work-items
// write neighbouring vectors of the result, however the multiply unit spread the sums over them.

#define SLICES (TILE_ROWS / SLICE_ROWS)
#define SLICE_RUN (STORE_ALONG_COLUMNS ? TILE_COLUMNS : SLICE_ROWS)
#define SLICE_PITCH (SLICE_RUN + (STORE_ALONG_COLUMNS ? 8 : 4))  // against bank conflicts
#define SLICE_VECTORS (SLICE_ROWS * TILE_COLUMNS / RESULT_VECTOR)

INLINE int slice_place(int row, int column) {
  return STORE_ALONG_COLUMNS ? row * SLICE_PITCH + column : column * SLICE_PITCH + row;
}

typedef struct {
  index_t row, column;  // the tile's first
  index_t group;
} Corner;

INLINE void store_tile(Output output, View view, Corner corner, sum_t sums[ITEM_ROWS][ITEM_COLUMNS],
                       local sum_t* slice_sums, const Sizes sizes) {
  local Target* result_rows = (local Target*)(slice_sums + SLICE_ELEMENTS);
  local Target* residual_rows = result_rows + TILE_ROWS;
  const uint item = get_local_id(0);

  barrier(CLK_LOCAL_MEM_FENCE);
  for (int row = item; row < TILE_ROWS; row += GROUP_SIZE) {
    const index4 position = result_position(view, corner.row + row);
    result_rows[row] = make_target(position, RESULT_STRIDES, sizes);
    if (RESIDUAL) residual_rows[row] = make_target(position, RESIDUAL_STRIDES, sizes);
  }

  NO_UNROLL for (int slice = 0; slice < SLICES; ++slice) {
    UNROLL for (int i = 0; i < ITEM_ROWS; ++i) {
      if (i * SLICES / ITEM_ROWS != slice) continue;
      UNROLL for (int j = 0; j < ITEM_COLUMNS; ++j) {
        slice_sums[slice_place(sum_row(i % (ITEM_ROWS / SLICES)), sum_column(j))] = sums[i][j];
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll 4
    for (uint turn = 0; turn < CEIL_DIV(SLICE_VECTORS, GROUP_SIZE); ++turn) {
      const uint vector = item + turn * GROUP_SIZE, run_vectors = SLICE_RUN / RESULT_VECTOR;
      if (SLICE_VECTORS % GROUP_SIZE != 0 && vector >= SLICE_VECTORS) break;
      const int along = vector % run_vectors * RESULT_VECTOR, run = vector / run_vectors;
      const index_t column = corner.column + (STORE_ALONG_COLUMNS ? along : run);
      const index4 shift = column_shift(view, column);
      const int across = STORE_ALONG_COLUMNS ? skewed_row(view, run, SLICE_ROWS, shift) : run;
      const int row = slice * SLICE_ROWS + (STORE_ALONG_COLUMNS ? across : along);

      // Read before the bounds are tested, so that the turns' reads overlap.
      sum_t values[RESULT_VECTOR];
      UNROLL for (int i = 0; i < RESULT_VECTOR; ++i) values[i] = slice_sums[across * SLICE_PITCH + along + i];
      const Target result_row = result_rows[row];
      const index_t channel = corner.group * COLUMNS + column;
      if (corner.row + row >= view.rows.count || (COLUMNS % TILE_COLUMNS != 0 && column >= COLUMNS)) continue;

      Channel channels[RESULT_VECTOR];
      UNROLL for (int i = 0; i < RESULT_VECTOR; ++i) {
        channels[i] = load_channel(output, STORE_ALONG_COLUMNS ? channel + i : channel);
        if (!takes_sum(result_row, shift, sizes)) values[i] = 0;
      }
      const index_t at = target_offset(result_row, shift, RESULT_STRIDES, sizes);
      const index_t residual_at = RESIDUAL ? target_offset(residual_rows[row], shift, RESIDUAL_STRIDES, sizes) : 0;
      store_results(output, channels, 1, at + channel * RESULT_COLUMN_STRIDE,
                    residual_at + channel * RESIDUAL_COLUMN_STRIDE, values);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
