// NVIDIA's tensor cores through mma.sync, for f16, bf16, tf32 and i8. A warp holds PART_ROWS x PART_COLUMNS sums.
// Whatever the type, a fragment is 16 lines of 32 bytes, in four quarters of 8 lines and 16 bytes.

#define ITEM_ROWS (PART_ROWS / 8)
#define ITEM_COLUMNS (PART_COLUMNS / 4)
#define ROW_WARPS (TILE_ROWS / PART_ROWS)
#define QUARTER_TERMS (16 / (int)sizeof(staged_t))

INLINE int lane(void) { return (uint)get_local_id(0) % 32; }
INLINE int fragment_row(int index) { return (index * ROW_WARPS + (uint)get_local_id(0) / 32 % ROW_WARPS) * 16; }
INLINE int fragment_column(int index) { return (uint)get_local_id(0) / 32 / ROW_WARPS * PART_COLUMNS + index * 16; }

INLINE int sum_row(int i) { return fragment_row(i / 2) + i % 2 * 8 + lane() / 4; }
INLINE int sum_column(int j) { return fragment_column(0) + j / 2 * 8 + lane() % 4 * 2 + j % 2; }

// The rows' quarters come lines first, and the columns' terms first, as the instruction takes them.
INLINE int quarter_place(int quarter, int line_pitch, int term_pitch, bool lines_first) {
  return (lines_first ? quarter % 2 : quarter / 2) * 8 * line_pitch +
         (lines_first ? quarter / 2 : quarter % 2) * QUARTER_TERMS * term_pitch;
}

INLINE void load_fragment(Wave wave, uint words[4], const local staged_t* corner, int line_pitch, int term_pitch,
                          bool lines_first) {
  const bool is_tf32 = sizeof(staged_t) == 4, transposed = term_pitch != 1;
  if (is_tf32 && transposed) {
    const local staged_t* own = corner + lane() / 4 * line_pitch + lane() % 4 * term_pitch;
    UNROLL for (int i = 0; i < 4; ++i) {
      words[i] = *(const local uint*)(own + quarter_place(i, line_pitch, term_pitch, lines_first));
    }
  } else {
    corner += quarter_place(lane() / 8, line_pitch, term_pitch, lines_first);
    load_matrices(wave, words, corner + lane() % 8 * (transposed ? term_pitch : line_pitch), transposed);
  }
  if (is_tf32) UNROLL for (int i = 0; i < 4; ++i) words[i] = round_to_tf32(words[i]);
}

INLINE void multiply(sum_t sums[ITEM_ROWS][ITEM_COLUMNS], const local staged_t* source, const local staged_t* factor) {
  const Wave wave = open_wave(factor);
  UNROLL for (int term = 0; term < TILE_TERMS; term += 2 * QUARTER_TERMS) {
    uint rows[PART_ROWS / 16][4], columns[PART_COLUMNS / 16][4];
    UNROLL for (int i = 0; i < PART_ROWS / 16; ++i) {
      load_fragment(wave, rows[i], source + fragment_row(i) * SOURCE_LINE_PITCH + term * SOURCE_TERM_PITCH,
                    SOURCE_LINE_PITCH, SOURCE_TERM_PITCH, true);
    }
    UNROLL for (int j = 0; j < PART_COLUMNS / 16; ++j) {
      load_fragment(wave, columns[j], factor + fragment_column(j) * FACTOR_LINE_PITCH + term * FACTOR_TERM_PITCH,
                    FACTOR_LINE_PITCH, FACTOR_TERM_PITCH, false);
    }
    UNROLL for (int j = 0; j < PART_COLUMNS / 8; ++j) {
      UNROLL for (int i = 0; i < PART_ROWS / 16; ++i) {
        multiply_fragments(wave, &sums[2 * i][2 * j], &sums[2 * i + 1][2 * j], rows[i], &columns[j / 2][j % 2 * 2]);
      }
    }
  }
}
