// The matrix instruction of an AMD or Intel card. A lane gives it ROW_BITS of a fragment's rows and COLUMN_BITS of its
// columns, and holds LANE_SUMS of its sums.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#undef KERNEL
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1), WAVE_ATTRIBUTE)) void

// Only an emulated twin needs anything to reach the other lanes.
typedef int Wave;
INLINE Wave open_wave(const local staged_t* factor) { return 0; }

INLINE void multiply_fragments(Wave wave, sum_t sums[LANE_SUMS], ROW_BITS a, COLUMN_BITS b) {
  union {
    SUM_VECTOR vector;
    sum_t at[LANE_SUMS];
  } c;
  UNROLL for (int i = 0; i < LANE_SUMS; ++i) c.at[i] = sums[i];
  c.vector = MATRIX_INSTRUCTION(a, b, c.vector);
  UNROLL for (int i = 0; i < LANE_SUMS; ++i) sums[i] = c.at[i];
}
