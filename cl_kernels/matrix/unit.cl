// What a multiply unit works on: D[m, n] += A[m, k] * B[k, n], with both tiles in local memory. A unit's file has
//
//   ITEM_M, ITEM_N, Sums            the sums of a work-item, in an order of the unit's own
//   SUM_AT(sums, i, j)              the one that is D[sum_m(i), sum_n(j)]
//   STEPS                           in which it goes through PART_K
//   A_FRAGMENTS, B_FRAGMENTS        that a work-item loads in a step
//   load_a(wave, tile, i, step)     the i-th FragmentA, and load_b likewise
//   B_PRODUCTS                      the products that each FragmentB takes part in, with one FragmentA
//   mma(wave, sums, i, j, a, b)     the product of FragmentA i with part j % B_PRODUCTS of FragmentB j / B_PRODUCTS
//   multiply(wave, sums, a, b)      all steps, in the order that takes the fewest registers
//
// @param TILE_M  extent of a work-group's tile in m
// @param TILE_N  extent of a work-group's tile in n
// @param TILE_K  depth of a stage, in elements
// @param PART_M  extent in m of one work-item's part, or on a matrix unit of one wave's
// @param PART_N  extent in n of one work-item's part, or on a matrix unit of one wave's
// @param WAYS    sets of parts that each cover the tile, and sum their own share of a stage

#include "arch/wave.cl"
#include "common/staged.cl"
#include "matrix/tile.cl"  // @as a_
#include "matrix/tile.cl"  // @as b_

#define M_PARTS (TILE_M / PART_M)
#define N_PARTS (TILE_N / PART_N)
#define PART_K (TILE_K / WAYS)
#define WAY_ITEMS (GROUP_SIZE / WAYS)

INLINE uint way(void) { return WAYS > 1 ? (uint)get_local_id(0) / WAY_ITEMS : 0; }

// Where its share of a stage starts.
INLINE int way_k(void) { return way() * PART_K; }

// The part of the work-item or wave with this index.
INLINE uint part_of(uint index) { return WAYS > 1 ? index % (M_PARTS * N_PARTS) : index; }
