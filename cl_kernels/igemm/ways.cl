// Adds up the sums of a work-group's ways, in their order. The first way then holds the totals.

#include "igemm/unit.cl"

#define WAY_SUMS (ITEM_M * ITEM_N * WAY_ITEMS)

// `spare` takes the sums of all ways but the first. It may be memory that other work-items still read.
INLINE void add_ways(Sums sums, local sum_t* spare) {
  local sum_t* column = spare + (uint)get_local_id(0) % WAY_ITEMS;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (way() > 0) {
    FOR_EACH_SUM(i, j) column[(way() - 1) * WAY_SUMS + (i * ITEM_N + j) * WAY_ITEMS] = sums[i][j];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (way() > 0) return;
  NO_UNROLL for (int other = 0; other < WAYS - 1; ++other) {
    FOR_EACH_SUM(i, j) sums[i][j] += column[other * WAY_SUMS + (i * ITEM_N + j) * WAY_ITEMS];
  }
}
