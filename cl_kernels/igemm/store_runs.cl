// Stores the sums of NVIDIA's tensor cores straight from their registers, in vectors along n. No barrier is needed,
// and no wave waits for another.

#include "arch/nvidia_shuffle.cl"
#include "common/store.cl"
#include "igemm/unit.cl"
#include "igemm/view.cl"

#define RUNS (ITEM_N / RESULT_VECTOR)
#define TRADES (RESULT_VECTOR > SUM_RUN)               // pairs, for runs of four
#define BATCH_ROWS (ITEM_M > 4 ? ITEM_M / 2 : ITEM_M)  // whose residuals are read together

// Of two pairs that lie 8 columns apart, the even lane takes its neighbour's first, and the odd one its neighbour's
// last.
INLINE void trade_pairs(Wave wave, sum_t upper[4], sum_t lower[4]) {
  const bool is_odd = lane() % 2;
  union {
    sum_t sums[4];
    float words[4];
  } traded;
  UNROLL for (int i = 0; i < 4; ++i) {
    const sum_t* row = i < 2 ? upper : lower;
    traded.sums[i] = is_odd ? row[i % 2] : row[2 + i % 2];
  }
  swap_with_neighbour(wave, traded.words);
  UNROLL for (int i = 0; i < 4; ++i) {
    sum_t* row = i < 2 ? upper : lower;
    row[i % 2] = is_odd ? traded.sums[i] : row[i % 2];
    row[2 + i % 2] = is_odd ? row[2 + i % 2] : traded.sums[i];
  }
}

INLINE int run_n(int run) { return sum_n(run * RESULT_VECTOR) + (TRADES && lane() % 2 == 1 ? 6 : 0); }

INLINE ResultBits residuals_at(Output output, index4 position, index_t channel, const Sizes sizes) {
#if HAS_RESIDUAL
  return read_residuals(output, offset_of(position, RESIDUAL_STRIDES) + RESIDUAL_COLUMN(channel));
#else
  return 0;
#endif
}

INLINE void store_sums(Output output, View view, Corner corner, Wave wave, Sums sums, local sum_t* spare,
                       const Sizes sizes) {
  bool has_run[RUNS];
  index_t first_channels[RUNS];
  Channel channels[RUNS][RESULT_VECTOR];
  UNROLL for (int run = 0; run < RUNS; ++run) {
    const index_t column = corner.column + run_n(run);
    has_run[run] = COLUMNS % TILE_N == 0 || column < COLUMNS;
    const index_t first = corner.group * COLUMNS + (has_run[run] ? column : 0);
    first_channels[run] = first;
    UNROLL for (int i = 0; i < RESULT_VECTOR; ++i) channels[run][i] = load_channel(output, CHANNEL_OF(first + i));
    if (!TRADES) continue;
    UNROLL for (int i = 0; i < ITEM_M; i += 2) trade_pairs(wave, sums[i] + 4 * run, sums[i + 1] + 4 * run);
  }

  UNROLL for (int first = 0; first < ITEM_M; first += BATCH_ROWS) {
    index_t row_offsets[BATCH_ROWS];
    ResultBits residuals[BATCH_ROWS][RUNS];
    UNROLL for (int i = 0; i < BATCH_ROWS; ++i) {
      const index4 position = result_position(view, min(corner.row + sum_m(first + i), view.rows.count - 1));
      row_offsets[i] = offset_of(position, RESULT_STRIDES);
      UNROLL for (int run = 0; run < RUNS; ++run) residuals[i][run] =
          residuals_at(output, position, first_channels[run], sizes);
    }
    UNROLL for (int i = 0; i < BATCH_ROWS; ++i) {
      if (way() > 0 || corner.row + sum_m(first + i) >= view.rows.count) continue;
      UNROLL for (int run = 0; run < RUNS; ++run) {
        if (!has_run[run]) continue;
        store_with_residuals(output, channels[run], 1, row_offsets[i] + RESULT_COLUMN(first_channels[run]),
                             residuals[i][run], sums[first + i] + run * RESULT_VECTOR);
      }
    }
  }
}
