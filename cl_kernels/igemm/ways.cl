// Adds up the sums of a work-group's ways, in their order. The first way then holds the totals.

#include "igemm/unit.cl"

#define WAY_SUMS (ITEM_M * ITEM_N * WAY_ITEMS)

// `spare` takes the sums of all ways but the first. It may be memory that other work-items still read.
INLINE void add_ways(Sums sums, local sum_t* spare) {
  sum_t* own = &sums[0][0];
  local sum_t* column = spare + (uint)get_local_id(0) % WAY_ITEMS;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (way() > 0) {
    UNROLL for (int i = 0; i < ITEM_M * ITEM_N; ++i) column[(way() - 1) * WAY_SUMS + i * WAY_ITEMS] = own[i];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (way() > 0) return;
  NO_UNROLL for (int other = 0; other < WAYS - 1; ++other) {
    UNROLL for (int i = 0; i < ITEM_M * ITEM_N; ++i) own[i] += column[other * WAY_SUMS + i * WAY_ITEMS];
  }
}
