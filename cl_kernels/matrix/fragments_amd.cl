// The fragments of AMD's MFMA, and of WMMA on RDNA4. Each 16 lanes hold one share of k, a lane for each mn.
//
// A product does not depend on the order of its k, so a lane reads a run of 16 bytes, which local memory serves best,
// and spends it piece by piece on consecutive instructions.

#include "matrix/unit.cl"
#include "arch/mma.cl"

#define RUN_PIECES (16 / (int)sizeof(MmaA))

INLINE int lane_m(int own, int slot) { return own / 16 * LANE_SUMS + slot; }

INLINE int run_index(int step, int own) { return step / RUN_PIECES * (WAVE_SIZE / 16) + own / 16; }

INLINE MmaA read_run_piece(const local uint4* from, int step) {
  const union {
    uint4 bits;
    MmaA pieces[RUN_PIECES];
  } run = {*from};
  return run.pieces[step % RUN_PIECES];
}

INLINE MmaA a_fragment(const local staged_t* corner, int step, int own) {
  return read_run_piece(A_AT((const local uint4*)(corner + a_place(own % 16, 0)) + run_index(step, own)), step);
}

INLINE MmaB b_fragment(const local staged_t* corner, int step, int own) {
  return read_run_piece(B_AT((const local uint4*)(corner + b_place(own % 16, 0)) + run_index(step, own)), step);
}
