// The fragments of WMMA on RDNA3. A lane holds all 16 k of one mn, and both halves of the wave hold the same.
// The lower half receives the even m.

#include "matrix/unit.cl"
#include "arch/mma.cl"

#define FRAGMENT_RUNS ((int)sizeof(MmaA) / 16)

typedef union {
  uint4 runs[FRAGMENT_RUNS];
  MmaA bits;
} Runs;

INLINE int lane_m(int own, int slot) { return 2 * slot + own / 16; }

INLINE MmaA a_fragment(const local staged_t* tile, int m, int step, int own) {
  Runs read;
  UNROLL for (int i = 0; i < FRAGMENT_RUNS; ++i) {
    read.runs[i] = *(const local uint4*)(tile + a_place(m + own % 16, step * MMA_K + i * RUN_ELEMENTS));
  }
  return read.bits;
}

INLINE MmaB b_fragment(const local staged_t* tile, int n, int step, int own) {
  Runs read;
  UNROLL for (int i = 0; i < FRAGMENT_RUNS; ++i) {
    read.runs[i] = *(const local uint4*)(tile + b_place(n + own % 16, step * MMA_K + i * RUN_ELEMENTS));
  }
  return read.bits;
}
