// A sum that is short enough to stay in its registers.

#include "hopper/multiply.cl"

INLINE void sum_tile(float sums[ITEM_SUMS], Feed* feed, Tile tile, const Sizes sizes) {
  UNROLL for (int i = 0; i < ITEM_SUMS; ++i) sums[i] = 0.0f;
  Step step = first_step(tile, sizes);
  add_steps(sums, feed, tile, &step, 0, sizes);
}
