// What the kernels of depthwise and grouped layers share. In bwd-data they count the taps backwards, so that the source
// moves forward with them. In bwd-weights the geometry is the forward one: dy stands for the result, and dw for the
// factor.
//
// @param TAPS_ARE_REVERSED  whether the taps are counted backwards
// @param FILTER_IS_DENSE    whether the filter lies as [result][source][tap], with no gaps
// @param HAS_BYTES          whether the operands are i8 or u8

#include "common/input.cl"
#include "common/pad_mode.cl"
#include "common/prologue.cl"
#include "common/store.cl"
#include "common/window.cl"
#include "common/zeros.cl"
#if HAS_BYTES
#include "grouped/bytes.cl"
#endif

#define GROUP_SOURCES TERM_CHANNELS
#define GROUP_RESULTS COLUMNS
#define SOURCE_CHANNELS (GROUPS * GROUP_SOURCES)
#define RESULT_CHANNELS (GROUPS * GROUP_RESULTS)
#define SOURCE_STRIDES SOURCE_ROW_STRIDES
#define RESULT_EXTENTS ROW_EXTENTS
#define TAPS (TAPS_D * TAPS_H * TAPS_W)
#define WEIGHTS (GROUP_SOURCES * TAPS)  // of one result channel

// The offset of an element, less that of its depth.
#define OFFSET(strides, channel_stride, image, channel, row, column) \
  ((image) * strides.w + (channel) * channel_stride + (row) * strides.y + (column) * strides.x)
#define SOURCE_OFFSET(image, channel, row, column) \
  OFFSET(SOURCE_STRIDES, SOURCE_TERM_STRIDES.w, image, channel, row, column)
#define RESULT_OFFSET(image, channel, row, column) \
  OFFSET(RESULT_STRIDES, RESULT_COLUMN_STRIDE, image, channel, row, column)
#define RESIDUAL_OFFSET(image, channel, row, column) \
  OFFSET(RESIDUAL_STRIDES, RESIDUAL_COLUMN_STRIDE, image, channel, row, column)

// The counter of a large loop. Mesa ignores UNROLL, but obliges if one as wide as a pointer runs over a whole array.
#ifdef COMPILER_IS_MESA
typedef long turn_t;
#else
typedef int turn_t;
#endif

// Where a tap of the stencil lies in the filter. Both count over all axes.
INLINE int filter_tap(int tap) { return TAPS_ARE_REVERSED ? TAPS - 1 - tap : tap; }

// `source` counts within the result channel's group.
INLINE index_t filter_offset_of(index_t result, int source, int tap) {
  return result / GROUP_RESULTS * FACTOR_GROUP_STRIDE + result % GROUP_RESULTS * FACTOR_COLUMN_STRIDE +
         (index_t)source * FACTOR_STRIDES.w + (index_t)(tap / (TAPS_H * TAPS_W)) * FACTOR_STRIDES.z +
         (index_t)(tap / TAPS_W % TAPS_H) * FACTOR_STRIDES.y + (index_t)(tap % TAPS_W) * FACTOR_STRIDES.x;
}

// `index` counts the weights from a result channel on, as [result][source][tap].
INLINE index_t weight_offset(index_t first_result, uint index) {
  if (FILTER_IS_DENSE) return first_result * WEIGHTS + index;
  return filter_offset_of(first_result + index / WEIGHTS, index % WEIGHTS / TAPS, index % TAPS);
}

#if HAS_BYTES
typedef struct {
  const global operand_t* weights;
  Zeros zeros;
} Factor;

INLINE float weight_value(Factor factor, index_t first_result, uint index) {
  return factor_value(factor.weights[weight_offset(first_result, index)],
                      factor_zero(factor.zeros, first_result + index / WEIGHTS));
}
#else
typedef const global operand_t* Factor;

INLINE float weight_value(Factor factor, index_t first, uint index) {
  return input_value(factor[weight_offset(first, index)]);
}
#endif

// How many weights there are in `count` result channels from one on, of which some may not exist.
INLINE uint weights_from(index_t first_result, index_t count) {
  return min(RESULT_CHANNELS - first_result, count) * WEIGHTS;
}
