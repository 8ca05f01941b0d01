// The multiply unit for i8 where there is no matrix unit: dot products of four, on a register tile. Both tiles have
// runs along k, and a fragment is 16 elements of one.
//
// @param DOT_PRODUCT  arch/dot_*.cl

#include "matrix/unit.cl"
#include DOT_PRODUCT

#define ITEM_M PART_M
#define ITEM_N PART_N
#define STEPS (TILE_K / 16)
#define A_FRAGMENTS ITEM_M
#define B_FRAGMENTS ITEM_N
#define B_PRODUCTS 1

typedef sum_t Sums[ITEM_M][ITEM_N];

#define SUM_AT(sums, i, j) sums[i][j]

typedef int4 FragmentA;
typedef int4 FragmentB;

INLINE int sum_m(int i) { return i * M_PARTS + (uint)get_local_id(0) % M_PARTS; }
INLINE int sum_n(int j) { return j * N_PARTS + (uint)get_local_id(0) / M_PARTS; }

INLINE FragmentA load_a(Wave wave, const local staged_t* tile, int i, int step) {
  return *(const local int4*)a_element(tile, sum_m(0), 0, i * M_PARTS, step * 16);
}

INLINE FragmentB load_b(Wave wave, const local staged_t* tile, int j, int step) {
  return *(const local int4*)b_element(tile, sum_n(0), 0, j * N_PARTS, step * 16);
}

INLINE void mma(Wave wave, Sums sums, int i, int j, FragmentA a, FragmentB b) {
  sums[i][j] = add_dot(a.y, b.y, add_dot(a.x, b.x, sums[i][j]));
  sums[i][j] = add_dot(a.w, b.w, add_dot(a.z, b.z, sums[i][j]));
}

INLINE void multiply(Wave wave, Sums sums, const local staged_t* a_tile, const local staged_t* b_tile) {
  NO_UNROLL for (int step = 0; step < STEPS; ++step) {
    FragmentB b[B_FRAGMENTS];
    UNROLL for (int j = 0; j < B_FRAGMENTS; ++j) b[j] = load_b(wave, b_tile, j, step);
    UNROLL for (int i = 0; i < A_FRAGMENTS; ++i) {
      const FragmentA a = load_a(wave, a_tile, i, step);
      UNROLL for (int j = 0; j < B_FRAGMENTS * B_PRODUCTS; ++j) mma(wave, sums, i, j, a, b[j]);
    }
  }
}
