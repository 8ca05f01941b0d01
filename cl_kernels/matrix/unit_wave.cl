// The multiply unit over AMD's and Intel's matrix instructions. A wave holds PART_M x PART_N sums, and a lane holds
// LANE_SUMS m of one n of each product. Both tiles have runs along k.
//
// @param ROWS_ALTERNATE  whether the halves of the wave receive the even and the odd m, as on RDNA3

#include "matrix/unit.cl"
#include "arch/mma.cl"
#include "arch/schedule.cl"

#define FRAGMENT_CHUNKS CEIL_DIV((int)sizeof(MmaB), 16)
#define FRAGMENT_PIECES CEIL_DIV(16, (int)sizeof(MmaB))
#define STEP_K (FRAGMENT_PIECES * MMA_K)

#define A_FRAGMENTS (PART_M / MMA_M)
#define B_FRAGMENTS (PART_N / MMA_N)
#define B_PRODUCTS 1
#define ITEM_M (A_FRAGMENTS * LANE_SUMS)
#define ITEM_N B_FRAGMENTS
#define STEPS (PART_K / STEP_K)

// They lie product by product, as vectors. Intel's compiler would copy scattered sums to and from each instruction.
typedef sum_t Sums[ITEM_M][ITEM_N] __attribute__((aligned(4 * LANE_SUMS)));

INLINE sum_t* product_sums(Sums sums, int i, int j) { return (sum_t*)sums + (i * B_FRAGMENTS + j) * LANE_SUMS; }
#define SUM_AT(sums, i, j) product_sums(sums, (i) / LANE_SUMS, j)[(i) % LANE_SUMS]

typedef struct {
  MmaB pieces[FRAGMENT_PIECES];
} Fragment;

INLINE int fragment_m(int i) { return (i * M_PARTS + wave_index() % M_PARTS) * MMA_M; }
INLINE int fragment_n(int j) { return part_of(wave_index()) / M_PARTS * PART_N + j * MMA_N; }

INLINE int sum_m(int i) {
  const int slot = i % LANE_SUMS, share = lane() / MMA_N;
  return fragment_m(i / LANE_SUMS) + (ROWS_ALTERNATE ? 2 * slot + share : share * LANE_SUMS + slot);
}

INLINE int sum_n(int j) { return fragment_n(j) + (int)lane() % MMA_N; }

#if A_IS_IN_BLOCKS
#include "arch/intel_block_read.cl"

typedef struct {
  MmaA pieces[1];
} FragmentA;

INLINE FragmentA load_a(Wave wave, const local staged_t* tile, int i, int step) {
  const FragmentA a = {{read_block(wave, a_element(tile, fragment_m(0), way_k(), i * M_PARTS * MMA_M, step * STEP_K))}};
  return a;
}
#else
#include "matrix/fragments_wave.cl"  // @as a_

typedef Fragment FragmentA;

INLINE FragmentA load_a(Wave wave, const local staged_t* tile, int i, int step) {
  return a_fragment(tile, fragment_m(0), i * M_PARTS * MMA_M, step);
}
#endif

#include "matrix/fragments_wave.cl"  // @as b_

typedef Fragment FragmentB;

INLINE FragmentB load_b(Wave wave, const local staged_t* tile, int j, int step) {
  return b_fragment(tile, fragment_n(0), j * MMA_N, step);
}

INLINE void mma(Wave wave, Sums sums, int i, int j, FragmentA a, FragmentB b) {
  BITS(sum, LANE_SUMS)* vector = (BITS(sum, LANE_SUMS)*)product_sums(sums, i, j);
  PACK(sum, LANE_SUMS) pack = {*vector};
  sum_t own[LANE_SUMS];
  UNROLL for (int slot = 0; slot < LANE_SUMS; ++slot) own[slot] = pack.at[slot];
  UNROLL for (int piece = 0; piece < FRAGMENT_PIECES; ++piece) {
    multiply_fragments(wave, own, a.pieces[piece], b.pieces[piece]);
  }
  UNROLL for (int slot = 0; slot < LANE_SUMS; ++slot) pack.at[slot] = own[slot];
  *vector = pack.bits;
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
  UNROLL for (int i = 0; i < A_FRAGMENTS; ++i) {
    UNROLL for (int j = 0; j < B_FRAGMENTS; ++j) settle(*product_sums(sums, i, j));
  }
}
