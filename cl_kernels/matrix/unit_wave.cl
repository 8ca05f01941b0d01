// The multiply unit over AMD's and Intel's matrix instructions. A wave holds PART_M x PART_N sums, and a lane holds
// LANE_SUMS m of one n of each product. Both tiles have runs along k.
//
// @param FRAGMENTS  matrix/fragments_*.cl

#include "matrix/unit.cl"
#include "arch/mma.cl"
#include FRAGMENTS

#define A_FRAGMENTS (PART_M / MMA_M)
#define B_FRAGMENTS (PART_N / MMA_N)
#define B_PRODUCTS 1
#define ITEM_M (A_FRAGMENTS * LANE_SUMS)
#define ITEM_N B_FRAGMENTS
#define STEPS (TILE_K / MMA_K)

typedef sum_t Sums[ITEM_M][ITEM_N];
typedef MmaA FragmentA;
typedef MmaB FragmentB;

INLINE int fragment_m(int i) { return (i * M_PARTS + wave_index() % M_PARTS) * MMA_M; }
INLINE int fragment_n(int j) { return wave_index() / M_PARTS * PART_N + j * MMA_N; }

INLINE int sum_m(int i) { return fragment_m(i / LANE_SUMS) + lane_m(lane(), i % LANE_SUMS); }
INLINE int sum_n(int j) { return fragment_n(j) + (int)lane() % MMA_N; }

INLINE FragmentA load_a(Wave wave, const local staged_t* tile, int i, int step) {
  return a_fragment(tile + a_place(fragment_m(i), 0), step, lane());
}

INLINE FragmentB load_b(Wave wave, const local staged_t* tile, int j, int step) {
  return b_fragment(tile + b_place(fragment_n(j), 0), step, lane());
}

INLINE void mma(Wave wave, Sums sums, int i, int j, FragmentA a, FragmentB b) {
  sum_t own[LANE_SUMS];
  UNROLL for (int slot = 0; slot < LANE_SUMS; ++slot) own[slot] = sums[i * LANE_SUMS + slot][j];
  multiply_fragments(wave, own, a, b);
  UNROLL for (int slot = 0; slot < LANE_SUMS; ++slot) sums[i * LANE_SUMS + slot][j] = own[slot];
}

INLINE void multiply(Wave wave, Sums sums, const local staged_t* a_tile, const local staged_t* b_tile) {
  UNROLL for (int step = 0; step < STEPS; ++step) {
    FragmentA a[A_FRAGMENTS];
    UNROLL for (int i = 0; i < A_FRAGMENTS; ++i) a[i] = load_a(wave, a_tile, i, step);
    UNROLL for (int j = 0; j < B_FRAGMENTS * B_PRODUCTS; ++j) {
      const FragmentB b = load_b(wave, b_tile, j, step);
      UNROLL for (int i = 0; i < A_FRAGMENTS; ++i) mma(wave, sums, i, j, a[i], b);
    }
  }
}
