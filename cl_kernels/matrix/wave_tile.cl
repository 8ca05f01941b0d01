// The multiply unit over AMD's and Intel's fragments. A wave holds PART_ROWS x PART_COLUMNS sums, and a lane holds
// LANE_SUMS rows of one column of each fragment. Both tiles have their terms side by side.

#define ROW_FRAGMENTS (PART_ROWS / FRAGMENT_ROWS)
#define ITEM_ROWS (ROW_FRAGMENTS * LANE_SUMS)
#define ITEM_COLUMNS (PART_COLUMNS / FRAGMENT_COLUMNS)
#define ROW_WAVES (TILE_ROWS / PART_ROWS)

INLINE int lane(void) { return (uint)get_local_id(0) % WAVE_SIZE; }
INLINE uint wave_index(void) { return (uint)get_local_id(0) / WAVE_SIZE; }
INLINE int fragment_row(int index) { return (index * ROW_WAVES + wave_index() % ROW_WAVES) * FRAGMENT_ROWS; }
INLINE int fragment_column(int index) { return wave_index() / ROW_WAVES * PART_COLUMNS + index * FRAGMENT_COLUMNS; }

INLINE int sum_row(int i) { return fragment_row(i / LANE_SUMS) + lane_row(lane(), i % LANE_SUMS); }
INLINE int sum_column(int j) { return fragment_column(j) + lane() % FRAGMENT_COLUMNS; }

INLINE void multiply(sum_t sums[ITEM_ROWS][ITEM_COLUMNS], const local staged_t* source, const local staged_t* factor) {
  const Wave wave = open_wave(factor);
  UNROLL for (int step = 0; step < TILE_TERMS / FRAGMENT_TERMS; ++step) {
    ROW_BITS rows[ROW_FRAGMENTS];
    UNROLL for (int i = 0; i < ROW_FRAGMENTS; ++i) {
      rows[i] = load_rows(source + fragment_row(i) * SOURCE_LINE_PITCH, SOURCE_LINE_PITCH, step, lane());
    }
    UNROLL for (int j = 0; j < ITEM_COLUMNS; ++j) {
      const COLUMN_BITS columns =
          load_columns(factor + fragment_column(j) * FACTOR_LINE_PITCH, FACTOR_LINE_PITCH, step, lane());
      UNROLL for (int i = 0; i < ROW_FRAGMENTS; ++i) {
        sum_t own[LANE_SUMS];
        UNROLL for (int k = 0; k < LANE_SUMS; ++k) own[k] = sums[i * LANE_SUMS + k][j];
        multiply_fragments(wave, own, rows[i], columns);
        UNROLL for (int k = 0; k < LANE_SUMS; ++k) sums[i * LANE_SUMS + k][j] = own[k];
      }
    }
  }
}
