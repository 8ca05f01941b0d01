// The fragments of WMMA on RDNA3. A lane holds all 16 terms of a line, and both halves of the wave hold the same.
// The lower half receives the even rows.

#define LINE_RUNS ((int)sizeof(ROW_BITS) / 16)

INLINE int lane_row(int lane, int i) { return 2 * i + lane / 16; }

INLINE ROW_BITS load_rows(const local staged_t* lines, int pitch, int step, int lane) {
  const local uint4* runs = (const local uint4*)(lines + lane % 16 * pitch) + step * LINE_RUNS;
  union {
    uint4 runs[LINE_RUNS];
    ROW_BITS bits;
  } line;
  UNROLL for (int i = 0; i < LINE_RUNS; ++i) line.runs[i] = runs[i];
  return line.bits;
}

#define load_columns load_rows
