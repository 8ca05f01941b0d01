// The fragments of Intel's XMX, with 32 bytes of k. A lane holds a whole n of B, and its share of each of A's 8 m.
//
// @param A_SHARE  the type of a lane's share of one m

#include "matrix/unit.cl"
#include "arch/mma.cl"

INLINE int lane_m(int own, int slot) { return slot; }

INLINE MmaA a_fragment(const local staged_t* tile, int m, int step, int own) {
  union {
    MmaA bits;
    A_SHARE shares[MMA_M];
  } read;
  UNROLL for (int i = 0; i < MMA_M; ++i) {
    read.shares[i] = *(const local A_SHARE*)(tile + a_place(m + i, step * MMA_K + own * (MMA_K / WAVE_SIZE)));
  }
  return read.bits;
}

INLINE MmaB b_fragment(const local staged_t* tile, int n, int step, int own) {
  return (int8)(*(const local int4*)(tile + b_place(n + own, step * MMA_K)),
                *(const local int4*)(tile + b_place(n + own, step * MMA_K + RUN_ELEMENTS)));
}
