// Stores a box of finished sums through the epilogue. It uses vectors where the result has neighbours along the lanes
// or along the rows.

#include "common/store_vector.cl"
#include "cpu/vectors.cl"

#define COLUMN_OFFSETS(k) (index2)(RESULT_COLUMN(k), RESIDUAL_COLUMN(k))

// One vector of sums for each of `count` rows. `at` and `step` hold the result's offsets and the residual's.
INLINE void store_run(Output output, const local Vector* sums, int count, index2 at, index2 step, index_t channel,
                      int lanes, const Sizes sizes) {
  int row = 0;
  if (lanes == LANES && LANE_CHANNELS * RESULT_COLUMN_STRIDE == 1 && RESIDUAL_COLUMN_STRIDE == 1) {
    PLAIN for (at += channel; row < count; ++row, at += step) {
      store_vector(output, channel, LANE_CHANNELS, at.x, at.y, sums[row * TILE_VECTORS]);
    }
  } else if (step.x == 1 && step.y == 1) {
    PLAIN for (; row + LANES <= count; row += LANES) {
      Vector block[LANES];
      FOR_EACH_LANE(i) block[i] = sums[(row + i) * TILE_VECTORS];
      transpose(block);
      PLAIN for (int lane = 0; lane < lanes; ++lane) {
        const index2 first = at + COLUMN_OFFSETS(channel + lane * LANE_CHANNELS) + row;
        store_vector(output, channel + lane * LANE_CHANNELS, 0, first.x, first.y, block[lane]);
      }
    }
  }
  if (row == count) return;
  PLAIN for (int lane = 0; lane < lanes; ++lane) {
    const Channel parameters = load_channel(output, channel + lane * LANE_CHANNELS);
    const index2 first = at + COLUMN_OFFSETS(channel + lane * LANE_CHANNELS);
    PLAIN for (int rest = row; rest < count; ++rest) {
      store_result(output, parameters, first.x + rest * step.x, first.y + rest * step.y,
                   ((const local float*)(sums + rest * TILE_VECTORS))[lane]);
    }
  }
}

// The sums of a panel, for the rows from `corner` on.
SEPARATE void store_panel(Output output, const local Vector* sums, index4 corner, index4 rows, index_t channel,
                          int lanes, const Sizes sizes) {
  const index4 strides = in_order(RESULT_STRIDES * ROW_PERIODS, ROWS_CHANNEL_FIRST);
  const index4 residual_strides = in_order(RESIDUAL_STRIDES * ROW_PERIODS, ROWS_CHANNEL_FIRST);
  const index4 extents = with_long_runs(in_order(rows, ROWS_CHANNEL_FIRST), strides, residual_strides);
  const index2 first = (index2)(offset_of(corner, RESULT_STRIDES), offset_of(corner, RESIDUAL_STRIDES));
  FOR_EACH_RUN(extents) {
    PLAIN for (int lane = 0; lane < lanes; lane += LANES) {
      store_run(
          output, sums + lane / LANES, extents.x, first + (index2)(RUN_OFFSET(strides), RUN_OFFSET(residual_strides)),
          (index2)(strides.x, residual_strides.x), channel + lane * LANE_CHANNELS, min(lanes - lane, LANES), sizes);
    }
    sums += extents.x * TILE_VECTORS;
  }
}

// Where a panel's tiles go, if they are stored one by one.
typedef struct {
  Output output;
  const local index_t* row_places;  // each row's offset, in the result and in the residual
  index_t channel;
  int lanes;
} Outlet;

// Whether each vector of sums is a vector of the result, and at the same offset in the residual.
INLINE bool has_whole_vectors(int lanes, const Sizes sizes) {
  const bool residual_is_alike = RESIDUAL_COLUMN_STRIDE == 1 && all(RESIDUAL_STRIDES == RESULT_STRIDES);
  return LANE_CHANNELS * RESULT_COLUMN_STRIDE == 1 && lanes % LANES == 0 && (!HAS_RESIDUAL || residual_is_alike);
}

SEPARATE void list_places(local index_t* list, index4 corner, index4 rows, const Sizes sizes) {
  const index4 strides = in_order(RESULT_STRIDES * ROW_PERIODS, ROWS_CHANNEL_FIRST);
  const index4 extents = in_order(rows, ROWS_CHANNEL_FIRST);
  const index_t first = offset_of(corner, RESULT_STRIDES);
  FOR_EACH_RUN(extents) {
    PLAIN for (int i = 0; i < extents.x; ++i)* list++ = first + RUN_OFFSET(strides) + i * strides.x;
  }
}

SEPARATE void store_rows(const Outlet* outlet, const local Vector* sums, int first_row, int rows) {
  const Outlet own = *outlet;  // which no store can change
  PLAIN for (int row = 0; row < rows; ++row, sums += TILE_VECTORS) {
    const index_t at = own.row_places[first_row + row] + own.channel;
    PLAIN for (int lane = 0; lane < own.lanes; lane += LANES) {
      store_vector(own.output, own.channel + lane, 1, at + lane, at + lane, sums[lane / LANES]);
    }
  }
}
