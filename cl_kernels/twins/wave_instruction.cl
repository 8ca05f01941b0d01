// The twin of matrix/wave_instruction.cl.

INLINE void multiply_fragments(Wave wave, sum_t sums[LANE_SUMS], ROW_BITS a, COLUMN_BITS b) {
  const union {
    ROW_BITS bits;
    uint words[sizeof a / 4];
  } rows = {a};
  const union {
    COLUMN_BITS bits;
    uint words[sizeof b / 4];
  } columns = {b};
  post(wave, rows.words, sizeof a / 4, columns.words, sizeof b / 4);
  add_posted_product(wave, sums);
}
