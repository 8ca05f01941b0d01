// The fragments of Intel's XMX, with 32 bytes of terms. A lane holds a whole column, and its share of each of 8 rows.

INLINE int lane_row(int lane, int i) { return i; }

INLINE ROW_BITS load_rows(const local staged_t* lines, int pitch, int step, int lane) {
  union {
    ROW_BITS bits;
    ROW_SHARE shares[8];
  } rows;
  UNROLL for (int i = 0; i < 8; ++i) {
    rows.shares[i] = ((const local ROW_SHARE*)(lines + i * pitch))[step * WAVE_SIZE + lane];
  }
  return rows.bits;
}

INLINE int8 load_columns(const local staged_t* lines, int pitch, int step, int lane) {
  const local int4* runs = (const local int4*)(lines + lane * pitch) + 2 * step;
  return (int8)(runs[0], runs[1]);
}
