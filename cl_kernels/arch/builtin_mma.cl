// The wrapper of matrix instructions that are built-in functions on vectors. A vendor's file defines MMA_CALL.

#include "arch/mma.cl"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

INLINE void multiply_fragments(Wave wave, sum_t sums[LANE_SUMS], MmaA a, MmaB b) {
  union {
#if MMA_IS_INTEGER
    JOIN(int, LANE_SUMS) vector;
#else
    JOIN(float, LANE_SUMS) vector;
#endif
    sum_t at[LANE_SUMS];
  } c;
  UNROLL for (int i = 0; i < LANE_SUMS; ++i) c.at[i] = sums[i];
  c.vector = MMA_CALL(a, b, c.vector);
  UNROLL for (int i = 0; i < LANE_SUMS; ++i) sums[i] = c.at[i];
}
