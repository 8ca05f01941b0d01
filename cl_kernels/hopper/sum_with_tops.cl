// A long sum goes block by block, which keeps its rounding error small. After each block only the top of the total, as
// a bf16, is set aside. That fits local memory, and the rest is too small to matter as the start of the next block.
//
// @param BLOCK_STEPS  the steps after which running sums are set aside

#include "arch/hopper_local.cl"
#include "arch/hopper_tops.cl"
#include "hopper/multiply.cl"

INLINE float2 tops_of(uint word) { return (float2)(as_float(word << 16), as_float(word & 0xffff0000)); }

// Four sums have their tops in two words. The warpgroup's come one after the other.
#define FOR_EACH_FOUR(i, at)                                                    \
  const uint own_ = from_here_on(feed->tops + get_local_id(0) % WARPGROUP * 8); \
  UNROLL for (uint i = 0, at = own_; i < ITEM_SUMS; i += 4, at += WARPGROUP * 8)

INLINE uint renew_tops(float* two_sums, uint word) {
  const float2 old = tops_of(word);
  const uint renewed = pack_finite_bf16(old.x + two_sums[0], old.y + two_sums[1]);
  const float2 moved = old - tops_of(renewed);
  two_sums[0] += moved.x, two_sums[1] += moved.y;
  return renewed;
}

INLINE void set_tops_aside(float sums[ITEM_SUMS], const Feed* feed) {
  FOR_EACH_FOUR(i, at) {
    const uint2 words = load_two_words(at);
    store_two_words((uint2)(renew_tops(sums + i, words.x), renew_tops(sums + i + 2, words.y)), at);
  }
}

INLINE void take_tops_back(float sums[ITEM_SUMS], const Feed* feed) {
  FOR_EACH_FOUR(i, at) {
    const uint2 words = load_two_words(at);
    const float4 tops = (float4)(tops_of(words.x), tops_of(words.y));
    sums[i] += tops.x, sums[i + 1] += tops.y, sums[i + 2] += tops.z, sums[i + 3] += tops.w;
  }
}

INLINE void sum_tile(float sums[ITEM_SUMS], Feed* feed, Tile tile, const Sizes sizes) {
  UNROLL for (int i = 0; i < ITEM_SUMS; ++i) sums[i] = 0.0f;
  FOR_EACH_FOUR(i, at) store_two_words((uint2)0, at);
  Step step = first_step(tile, sizes);

  // The warpgroups end their blocks at different steps, so that the tensor cores always have work.
  index_t block = BLOCK_STEPS - warp() / 4 * (BLOCK_STEPS / WARPGROUPS);
  for (;; block = BLOCK_STEPS) {
    add_steps(sums, feed, tile, &step, max(step.left - block, (index_t)0), sizes);
    if (step.left <= 0) return take_tops_back(sums, feed);
    set_tops_aside(sums, feed);
  }
}
