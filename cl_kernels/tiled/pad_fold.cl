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

// Stores the slab's first `columns` channels as the result's from `first_channel` on, `vector` at a time. That is 1 or
// RESULT_VECTOR.
INLINE void store_slab(Slab slab, Output output, index_t first_channel, int columns, int vector, const Sizes sizes) {
  const uint vectors = slab.channels / vector, turn_pixels = slab.items / vectors;
  const int column = (uint)slab.item % vectors * vector;
  if (column >= columns || slab.item >= turn_pixels * vectors) return;
  const index_t channel = first_channel + column;
  Channel channels[RESULT_VECTOR];
  UNROLL for (int i = 0; i < RESULT_VECTOR; ++i) channels[i] = load_channel(output, channel + i % vector);

#pragma unroll 2
  for (uint pixel = (uint)slab.item / vectors; pixel < slab_pixels(slab); pixel += turn_pixels) {
    const index4 at = slab_position(slab, pixel);
    float sums[ROUND_UP(RESULT_VECTOR, 4)];
    UNROLL for (int i = 0; i < RESULT_VECTOR; ++i) {
      if (vector % 4 != 0) {
        sums[i] = *slab_place(slab, pixel, column + i % vector);
      } else if (i % 4 == 0) {
        vstore4(*(const local float4*)slab_place(slab, pixel, column + i), 0, sums + i);
      }
    }
    if (!is_in_result(at, sizes)) continue;
    const index_t result_at = offset_of(at, RESULT_STRIDES) + channel * RESULT_COLUMN_STRIDE;
    const index_t residual_at = offset_of(at, RESIDUAL_STRIDES) + channel * RESIDUAL_COLUMN_STRIDE;
    if (vector == 1) store_result(output, channels[0], result_at, residual_at, sums[0]);
    if (vector > 1) store_results(output, channels, 1, result_at, residual_at, sums);
  }
}
