// What the kernels of depthwise and grouped layers share. src/algorithms/grouped/stencil.hpp explains the source, the
// target and the filter.

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define ROUND_UP(value, multiple) (CEIL_DIV(value, multiple) * (multiple))
#define TAPS (TAPS_D * TAPS_H * TAPS_W)
#define WEIGHTS (GROUP_SOURCES * TAPS)  // of one target channel

// Within a tile, whose own origin is SHIFT: where a target position and a tap read the source, and whether they do.
#define SCALED(axis, target, tap) ((target) * STEP_##axis + (tap) * TAP_STEP_##axis + SHIFT_##axis)
#define READS(axis, target, tap) (SCALED(axis, target, tap) % DIVISOR_##axis == 0)
#define READ_AT(axis, target, tap) (SCALED(axis, target, tap) / DIVISOR_##axis)

// The offset of an element of SOURCE, TARGET or RESIDUAL, less that of its depth.
#define OFFSET(tensor, image, channel, row, column)                                          \
  ((image) * tensor##_STRIDE_N + (channel) * tensor##_STRIDE_C + (row) * tensor##_STRIDE_H + \
   (column) * tensor##_STRIDE_W)

// Compiles a statement that stores to `output` twice, so that the usual call, with beta = 0, skips all work for beta.
#define WITH_OR_WITHOUT_BETA(output, statement) \
  if (output.beta == 0.0f) {                    \
    output.beta = 0.0f;                         \
    statement;                                  \
  } else                                        \
    statement

INLINE bool is_within(index_t position, index_t extent) {
  return (unsigned_index_t)position < (unsigned_index_t)extent;
}

// Where a tap of the stencil lies in the filter. Both count over all axes.
INLINE int filter_tap(int tap) { return TAPS_ARE_REVERSED ? TAPS - 1 - tap : tap; }

// `source` counts within the target channel's group.
INLINE index_t filter_offset_of(index_t target, int source, int tap) {
  return target / GROUP_TARGETS * FILTER_GROUP_STRIDE + target % GROUP_TARGETS * FILTER_STRIDE_N +
         (index_t)source * FILTER_STRIDE_C + (index_t)(tap / (TAPS_H * TAPS_W)) * FILTER_STRIDE_D +
         (index_t)(tap / TAPS_W % TAPS_H) * FILTER_STRIDE_H + (index_t)(tap % TAPS_W) * FILTER_STRIDE_W;
}

// `index` counts the weights from a target channel on, as [target][source][tap].
INLINE index_t weight_offset(index_t first_target, uint index) {
  if (FILTER_IS_DENSE) return first_target * WEIGHTS + index;
  return filter_offset_of(first_target + index / WEIGHTS, index % WEIGHTS / TAPS, index % TAPS);
}

// How many weights there are in `count` target channels from one on, of which some may not exist.
INLINE uint weights_from(index_t first_target, index_t count) { return min(TARGET_C - first_target, count) * WEIGHTS; }
