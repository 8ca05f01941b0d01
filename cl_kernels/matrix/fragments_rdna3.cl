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

INLINE MmaA a_fragment(const local staged_t* corner, int step, int own) {
  const local uint4* runs = (const local uint4*)(corner + a_place(own % 16, 0)) + step * FRAGMENT_RUNS;
  Runs read;
  UNROLL for (int i = 0; i < FRAGMENT_RUNS; ++i) read.runs[i] = *A_AT(runs + i);
  return read.bits;
}

INLINE MmaB b_fragment(const local staged_t* corner, int step, int own) {
  const local uint4* runs = (const local uint4*)(corner + b_place(own % 16, 0)) + step * FRAGMENT_RUNS;
  Runs read;
  UNROLL for (int i = 0; i < FRAGMENT_RUNS; ++i) read.runs[i] = *B_AT(runs + i);
  return read.bits;
}
