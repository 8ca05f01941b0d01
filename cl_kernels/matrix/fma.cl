// The portable multiply unit: plain multiply-adds on a register tile of PART_ROWS x PART_COLUMNS.
//
// A unit defines which sums of the tile a work-item holds, and multiplies one stage into them. Here both operands are
// staged as sum_t with their lines side by side, and a work-item takes runs of four rows and four columns.

#define ITEM_ROWS PART_ROWS
#define ITEM_COLUMNS PART_COLUMNS
#define ROW_LANES (TILE_ROWS / PART_ROWS)
#define COLUMN_LANES (TILE_COLUMNS / PART_COLUMNS)

// Pairs of neighbouring work-items share their rows, which lets local memory serve twice as many of them at once.
INLINE int sum_row(int i) { return (i / 4 * ROW_LANES + (uint)get_local_id(0) / 2 % ROW_LANES) * 4 + i % 4; }

INLINE int sum_column(int j) {
  const uint item = get_local_id(0);
  return (j / 4 * COLUMN_LANES + item / (2 * ROW_LANES) * 2 + item % 2) * 4 + j % 4;
}

INLINE void load_run(sum_t* values, const local staged_t* from) {
  const PACK(staged, 4) run = {*(const local BITS(staged, 4)*)from};
  UNROLL for (int i = 0; i < 4; ++i) values[i] = run.at[i];
}

INLINE void multiply(sum_t sums[ITEM_ROWS][ITEM_COLUMNS], const local staged_t* source, const local staged_t* factor) {
#pragma unroll UNROLLED_TERMS
  for (int term = 0; term < TILE_TERMS; ++term) {
    sum_t rows[ITEM_ROWS], columns[ITEM_COLUMNS];
    UNROLL for (int i = 0; i < ITEM_ROWS; i += 4) load_run(rows + i, source + term * SOURCE_TERM_PITCH + sum_row(i));
    UNROLL for (int j = 0; j < ITEM_COLUMNS; j += 4) {
      load_run(columns + j, factor + term * FACTOR_TERM_PITCH + sum_column(j));
    }
    UNROLL for (int i = 0; i < ITEM_ROWS; ++i) {
      UNROLL for (int j = 0; j < ITEM_COLUMNS; ++j) sums[i][j] += rows[i] * columns[j];
    }
  }
}
