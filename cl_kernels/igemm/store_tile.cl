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
  local index_t* result_rows = (local index_t*)(slice_sums + SLICE_ELEMENTS);
  local index_t* residual_rows = result_rows + TILE_ROWS;
  const uint item = get_local_id(0);

  barrier(CLK_LOCAL_MEM_FENCE);
  for (int row = item; row < TILE_ROWS; row += GROUP_SIZE) {
    const index4 position = result_position(view, corner.row + row);
    result_rows[row] = offset_of(position, RESULT_STRIDES);
    if (RESIDUAL) residual_rows[row] = offset_of(position, RESIDUAL_STRIDES);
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
      const int along = vector % run_vectors * RESULT_VECTOR, across = vector / run_vectors;
      const int row = slice * SLICE_ROWS + (STORE_ALONG_COLUMNS ? across : along);
      const index_t column = corner.column + (STORE_ALONG_COLUMNS ? along : across);
      if (SLICE_VECTORS % GROUP_SIZE != 0 && vector >= SLICE_VECTORS) break;

      // Read before the bounds are tested, so that the turns' reads overlap.
      sum_t values[RESULT_VECTOR];
      UNROLL for (int i = 0; i < RESULT_VECTOR; ++i) values[i] = slice_sums[across * SLICE_PITCH + along + i];
      const index_t result_row = result_rows[row], channel = corner.group * COLUMNS + column;
      if (corner.row + row >= view.rows.count || (COLUMNS % TILE_COLUMNS != 0 && column >= COLUMNS)) continue;

      Channel channels[RESULT_VECTOR];
      UNROLL for (int i = 0; i < RESULT_VECTOR; ++i) {
        channels[i] = load_channel(output, STORE_ALONG_COLUMNS ? channel + i : channel);
      }
      store_results(output, channels, 1, result_row + channel * RESULT_COLUMN_STRIDE,
                    RESIDUAL ? residual_rows[row] + channel * RESIDUAL_COLUMN_STRIDE : 0, values);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
