// The fragments of Intel's XMX, with 32 bytes of k. A lane holds all k of one n of B, and a share of the k of each of
// A's 8 m.
//
// @param A_SHARE  the type of a lane's share of one m of A

#include "matrix/unit.cl"
#include "arch/mma.cl"

INLINE int lane_m(int own, int slot) { return slot; }

INLINE MmaA a_fragment(const local staged_t* corner, int step, int own) {
  union {
    MmaA bits;
    A_SHARE shares[MMA_M];
  } read;
  UNROLL for (int i = 0; i < MMA_M; ++i) {
    read.shares[i] = *A_AT((const local A_SHARE*)(corner + a_place(i, 0)) + (step * WAVE_SIZE + own));
  }
  return read.bits;
}

INLINE MmaB b_fragment(const local staged_t* corner, int step, int own) {
  const local int4* runs = (const local int4*)(corner + b_place(own, 0)) + 2 * step;
  return (int8)(*B_AT(runs), *B_AT(runs + 1));
}
