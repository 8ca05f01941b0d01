// A long sum goes block by block, which keeps its rounding error small. Its totals wait in private memory.
//
// @param BLOCK_STEPS  the steps after which running sums are set aside

#include "common/long_sum.cl"
#include "hopper/multiply.cl"

INLINE void sum_tile(float sums[ITEM_SUMS], Feed* feed, Tile tile, const Sizes sizes) {
  volatile float totals[ITEM_SUMS];
  UNROLL for (int i = 0; i < ITEM_SUMS; ++i) totals[i] = sums[i] = 0.0f;
  Step step = first_step(tile, sizes);
  for (;;) {
    add_steps(sums, feed, tile, &step, max(step.left - BLOCK_STEPS, (index_t)0), sizes);
    if (step.left <= 0) return take_back(totals, sums, ITEM_SUMS);
    set_aside(totals, sums, ITEM_SUMS);
  }
}
