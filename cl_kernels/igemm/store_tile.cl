// Stores a work-group's tile of sums through the epilogue. They pass through local memory, SLICE_M rows at a time, so
// that neighbouring work-items write neighbouring vectors of the result, however the multiply unit spread the sums over
// them.
//
// @param DESTINATION      igemm/destination_*.cl
// @param SLICE_M          rows that pass through local memory at once
// @param SLICE_ELEMENTS   elements that a slice takes in local memory, with its padding
// @param STORE_ALONG_N    whether the result's vectors run along n, and not along m
// @param ADDS_ATOMICALLY  whether splits add to the f32 result, once beta has been applied

#include "igemm/unit.cl"
#include "common/store.cl"
#include "igemm/view.cl"
#include DESTINATION
#if ADDS_ATOMICALLY
// @param ATOMIC_ADD  arch/*_atomic_add.cl
#include ATOMIC_ADD
#endif

#define SLICES (TILE_M / SLICE_M)
#define SLICE_RUN (STORE_ALONG_N ? TILE_N : SLICE_M)
#define SLICE_PITCH (SLICE_RUN + (STORE_ALONG_N ? 8 : 4))  // against bank conflicts
#define SLICE_VECTORS (SLICE_M * TILE_N / RESULT_VECTOR)

#ifdef COMPILER_IS_MESA  // Mesa 22.3 misreads it where all work-items take the same row
typedef volatile Destination RowDestination;
#else
typedef Destination RowDestination;
#endif

INLINE int slice_place(int row, int column) {
  return STORE_ALONG_N ? row * SLICE_PITCH + column : column * SLICE_PITCH + row;
}

INLINE void store_sums(Output output, View view, Corner corner, Wave wave, Sums sums, local sum_t* slice_sums,
                       const Sizes sizes) {
  local RowDestination* result_rows = (local RowDestination*)(slice_sums + SLICE_ELEMENTS);
#if HAS_RESIDUAL
  local RowDestination* residual_rows = result_rows + TILE_M;
#endif
  const uint item = get_local_id(0);

  barrier(CLK_LOCAL_MEM_FENCE);
  for (int row = item; row < TILE_M; row += GROUP_SIZE) {
    const index4 position = result_position(view, corner.row + row);
    result_rows[row] = destination_of(position, RESULT_STRIDES, sizes);
#if HAS_RESIDUAL
    residual_rows[row] = destination_of(position, RESIDUAL_STRIDES, sizes);
#endif
  }

  NO_UNROLL for (int slice = 0; slice < SLICES; ++slice) {
    UNROLL for (int i = 0; i < ITEM_M; ++i) {
      if (way() > 0 || i * SLICES / ITEM_M != slice) continue;
      UNROLL for (int j = 0; j < ITEM_N; ++j) {
        slice_sums[slice_place(sum_m(i % (ITEM_M / SLICES)), sum_n(j))] = SUM_AT(sums, i, j);
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll 4
    for (uint turn = 0; turn < CEIL_DIV(SLICE_VECTORS, GROUP_SIZE); ++turn) {
      const uint vector = item + turn * GROUP_SIZE, run_vectors = SLICE_RUN / RESULT_VECTOR;
      if (SLICE_VECTORS % GROUP_SIZE != 0 && vector >= SLICE_VECTORS) break;
      const int along = vector % run_vectors * RESULT_VECTOR, run = vector / run_vectors;
      const index_t column = corner.column + (STORE_ALONG_N ? along : run);
      const index4 move = column_move(view, column);
      const int across = STORE_ALONG_N ? row_in_turn(view, run, SLICE_M, move) : run;
      const int row = slice * SLICE_M + (STORE_ALONG_N ? across : along);

      // Read before the bounds are tested, so that the turns' reads overlap.
      sum_t values[RESULT_VECTOR];
      UNROLL for (int i = 0; i < RESULT_VECTOR; ++i) values[i] = slice_sums[across * SLICE_PITCH + along + i];
      const Destination result_row = result_rows[row];
      const index_t channel = corner.group * COLUMNS + column;
      if (corner.row + row >= view.rows.count || (COLUMNS % TILE_N != 0 && column >= COLUMNS)) continue;

      Channel channels[RESULT_VECTOR];
      UNROLL for (int i = 0; i < RESULT_VECTOR; ++i) {
        channels[i] = load_channel(output, CHANNEL_OF(STORE_ALONG_N ? channel + i : channel));
        if (!takes_sum(result_row, move, sizes)) values[i] = 0;
      }
      const index_t at = destination_offset(result_row, move, RESULT_STRIDES, sizes) + RESULT_COLUMN(channel);
#if HAS_RESIDUAL
      const index_t residual_at =
          destination_offset(residual_rows[row], move, RESIDUAL_STRIDES, sizes) + RESIDUAL_COLUMN(channel);
#else
      const index_t residual_at = 0;
#endif
#if ADDS_ATOMICALLY
      add_atomically(ADVANCE(float, output.result, at), apply_epilogue(channels[0], values[0], 0.0f));
#else
      store_results(output, channels, 1, at, residual_at, values);
#endif
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
