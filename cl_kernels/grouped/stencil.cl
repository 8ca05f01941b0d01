// What the kernels of depthwise and grouped layers share. src/algorithms/grouped/stencil.hpp explains the source, the
// target and the filter.

#define ROUND_UP(value, multiple) (CEIL_DIV(value, multiple) * (multiple))
#define TAPS (TAPS_D * TAPS_H * TAPS_W)

// Within a tile, whose own origin is SHIFT: where a target position and a tap read the source, and whether they do.
#define SCALED(axis, target, tap) ((target) * STEP_##axis + (tap) * TAP_STEP_##axis + SHIFT_##axis)
#define READS(axis, target, tap) (SCALED(axis, target, tap) % DIVISOR_##axis == 0)
#define READ_AT(axis, target, tap) (SCALED(axis, target, tap) / DIVISOR_##axis)

// The offset of an element of SOURCE, TARGET or RESIDUAL, less that of its depth.
#define OFFSET(tensor, image, channel, row, column)                                          \
  ((image) * tensor##_STRIDE_N + (channel) * tensor##_STRIDE_C + (row) * tensor##_STRIDE_H + \
   (column) * tensor##_STRIDE_W)

INLINE bool is_within(index_t position, index_t extent) {
  return (unsigned_index_t)position < (unsigned_index_t)extent;
}

// `source` counts within the target channel's group, and `tap` over all axes.
INLINE index_t filter_offset_of(index_t target, int source, int tap) {
  return FILTER_START + target / GROUP_TARGETS * FILTER_GROUP_STRIDE + target % GROUP_TARGETS * FILTER_STRIDE_N +
         (index_t)source * FILTER_STRIDE_C + (index_t)(tap / (TAPS_H * TAPS_W)) * FILTER_STRIDE_D +
         (index_t)(tap / TAPS_W % TAPS_H) * FILTER_STRIDE_H + (index_t)(tap % TAPS_W) * FILTER_STRIDE_W;
}
