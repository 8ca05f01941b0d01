// The tiles of few_in.cl and few_out.cl that meet the padding of a mode in bwd-data.

#include "common/pad_fold.cl"
#include "tiled/result.cl"

INLINE Slab slab_of(index4 tile, local float* sums, int channels) {
  const int4 box = FOLDED ? (int4)(TILE_H * TILE_W, 1, 1, 1) : (int4)(TILE_W, TILE_H, 1, 1);
  const Slab slab = {tile, (index4)1, box, channels, get_local_id(0), GROUP_SIZE, sums};
  return slab;
}

// Waits for the slab to be filled. The depth has no padding.
INLINE void fold_slab(Slab slab, const Sizes sizes) {
  UNROLL for (int index = 0; index < 2; ++index) {
    barrier(CLK_LOCAL_MEM_FENCE);
    const PadFoldAxis axis = fold_axis(slab, index, sizes);
    if (leaves_image(axis)) fold_along(slab, axis);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}
