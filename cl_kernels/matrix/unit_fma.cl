// The portable multiply unit, with plain multiply-adds on a register tile. Both operands are staged as sum_t, with runs
// along m and n. A fragment is all that a work-item needs of one k, which it reads in runs of four.
//
// @param STEP_UNROLL  steps that are unrolled together

#include "matrix/unit.cl"

#define ITEM_M PART_M
#define ITEM_N PART_N
#define STEPS PART_K
#define A_FRAGMENTS 1
#define B_FRAGMENTS 1
#define B_PRODUCTS 1

typedef sum_t Sums[ITEM_M][ITEM_N];

#define SUM_AT(sums, i, j) sums[i][j]

typedef struct {
  sum_t at[ITEM_M];
} FragmentA;

typedef struct {
  sum_t at[ITEM_N];
} FragmentB;

// Pairs of neighbouring work-items share their m, which lets local memory serve twice as many of them at once.
INLINE int sum_m(int i) { return (i / 4 * M_PARTS + (uint)get_local_id(0) / 2 % M_PARTS) * 4 + i % 4; }

INLINE int sum_n(int j) {
  const uint item = part_of(get_local_id(0));
  return (j / 4 * N_PARTS + item / (2 * M_PARTS) * 2 + item % 2) * 4 + j % 4;
}

INLINE void load_run(sum_t* values, const local staged_t* from) {
  const PACK(staged, 4) run = {*(const local BITS(staged, 4)*)from};
  UNROLL for (int i = 0; i < 4; ++i) values[i] = run.at[i];
}

INLINE FragmentA load_a(Wave wave, const local staged_t* tile, int i, int step) {
  FragmentA a;
  UNROLL for (int first = 0; first < ITEM_M; first += 4) {
    load_run(a.at + first, a_element(tile, sum_m(0), way_k(), first * M_PARTS, step));
  }
  return a;
}

INLINE FragmentB load_b(Wave wave, const local staged_t* tile, int j, int step) {
  FragmentB b;
  UNROLL for (int first = 0; first < ITEM_N; first += 4) {
    load_run(b.at + first, b_element(tile, sum_n(0), way_k(), first * N_PARTS, step));
  }
  return b;
}

INLINE void mma(Wave wave, Sums sums, int i, int j, FragmentA a, FragmentB b) {
  UNROLL for (int m = 0; m < ITEM_M; ++m) { UNROLL for (int n = 0; n < ITEM_N; ++n) sums[m][n] += a.at[m] * b.at[n]; }
}

INLINE void multiply(Wave wave, Sums sums, const local staged_t* a_tile, const local staged_t* b_tile) {
#pragma unroll STEP_UNROLL
  for (int step = 0; step < STEPS; ++step) {
    const FragmentA a = load_a(wave, a_tile, 0, step);
    mma(wave, sums, 0, 0, a, load_b(wave, b_tile, 0, step));
  }
}
