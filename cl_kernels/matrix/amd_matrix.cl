// The fragments of AMD's MFMA, and of WMMA on RDNA4. Each 16 lanes hold a share of the terms of 16 lines.
//
// A product does not depend on the order of its terms, so a lane reads a run of 16 bytes, which local memory serves
// best, and spends it piece by piece on consecutive instructions.

#define RUN_PIECES (16 / (int)sizeof(ROW_BITS))

INLINE int lane_row(int lane, int i) { return lane / 16 * LANE_SUMS + i; }

INLINE ROW_BITS load_rows(const local staged_t* lines, int pitch, int step, int lane) {
  const local uint4* runs = (const local uint4*)(lines + lane % 16 * pitch);
  const union {
    uint4 bits;
    ROW_BITS pieces[RUN_PIECES];
  } run = {runs[step / RUN_PIECES * (WAVE_SIZE / 16) + lane / 16]};
  return run.pieces[step % RUN_PIECES];
}

#define load_columns load_rows
