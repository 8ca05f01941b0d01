// The multiply unit over NVIDIA's tensor cores, for f16, bf16, tf32 and i8. A wave holds PART_M x PART_N sums.
//
// @param IS_TF32  whether the operands are f32, which are rounded as they are loaded

#include "matrix/unit.cl"
#include "matrix/row_pairs.cl"

#if IS_TF32
#include "arch/nvidia_tf32.cl"
#endif

#define ITEM_M (PART_M / 8)
#define ITEM_N (PART_N / 4)
#define STEPS (PART_K / PAIRS_K)
#define A_FRAGMENTS (PART_M / 16)
#define B_FRAGMENTS (PART_N / 16)
#define B_PRODUCTS 2

typedef sum_t Sums[ITEM_M][ITEM_N];

#define SUM_AT(sums, i, j) sums[i][j]

typedef struct {
  uint words[4];
} Fragment;

typedef Fragment FragmentA;
typedef Fragment FragmentB;

#include "matrix/fragments_nvidia.cl"  // @as a_
#include "matrix/fragments_nvidia.cl"  // @as b_

INLINE int fragment_m(int i) { return (i * M_PARTS + wave_index() % M_PARTS) * 16; }
INLINE int fragment_n(int j) { return part_of(wave_index()) / M_PARTS * PART_N + j * 16; }

// So many of a lane's columns are neighbours.
#define SUM_RUN (B_TURNS_BYTES ? 4 : B_DEALT)

INLINE int sum_m(int i) {
  return fragment_m(i / 2) + (A_TURNS_BYTES ? i % 2 + (int)lane() / 4 * 2 : i % 2 * 8 + (int)lane() / 4);
}

INLINE int sum_n(int j) { return fragment_n(0) + (j / SUM_RUN * 4 + (int)lane() % 4) * SUM_RUN + j % SUM_RUN; }

INLINE FragmentA load_a(Wave wave, const local staged_t* tile, int i, int step) {
  return a_fragment(wave, tile, fragment_m(0), i * M_PARTS * 16, step * PAIRS_K, true);
}

INLINE FragmentB load_b(Wave wave, const local staged_t* tile, int j, int step) {
  return b_fragment(wave, tile, fragment_n(0), j * 16, step * PAIRS_K, false);
}

INLINE void mma(Wave wave, Sums sums, int i, int j, FragmentA a, FragmentB b) {
  const int left = B_TURNS_BYTES ? j / 2 * 4 + j % 2 : 2 * j, right = left + (B_TURNS_BYTES ? 2 : 1);
  sum_t rows[2][2];
  UNROLL for (int row = 0; row < 2; ++row) rows[row][0] = sums[2 * i + row][left],
                                           rows[row][1] = sums[2 * i + row][right];
  multiply_rows(wave, rows[0], rows[1], a.words, b.words + j % B_PRODUCTS * 2);
  UNROLL for (int row = 0; row < 2; ++row) sums[2 * i + row][left] = rows[row][0],
                                                        sums[2 * i + row][right] = rows[row][1];
}

INLINE void multiply(Wave wave, Sums sums, const local staged_t* a_tile, const local staged_t* b_tile) {
  UNROLL for (int step = 0; step < STEPS; ++step) {
    FragmentA a[A_FRAGMENTS];
    FragmentB b[B_FRAGMENTS];
    UNROLL for (int i = 0; i < A_FRAGMENTS; ++i) a[i] = load_a(wave, a_tile, i, step);
    UNROLL for (int j = 0; j < B_FRAGMENTS; ++j) b[j] = load_b(wave, b_tile, j, step);
    UNROLL for (int j = 0; j < B_FRAGMENTS * B_PRODUCTS; ++j) {
      UNROLL for (int i = 0; i < A_FRAGMENTS; ++i) mma(wave, sums, i, j, a[i], b[j / B_PRODUCTS]);
    }
  }
}
