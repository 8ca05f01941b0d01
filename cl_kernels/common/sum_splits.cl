// Adds up the partial sums of a split reduction, in a fixed order. The totals go through the epilogue. The partials are
// SPLITS packed tensors of the result's shape, SPLIT_PITCH apart. WAYS work-items share each vector.
//
// @param SPLITS                   partial sums of each element
// @param SPLIT_PITCH              elements from one split's partials to the next's
// @param BLOCK_SPLITS             the splits after which a work-item sets its sums aside, or 0
// @param VECTOR                   elements of a work-item
// @param WAYS                     work-items that share the splits of one vector
// @param ELEMENTS                 elements of the result
// @param CHANNELS                 channels of the result
// @param CHANNEL_PITCH            from one channel of the partials to the next
// @param EXTENTS                  extents of the four fastest dimensions of the partials
// @param RESULT_STRIDES           the result's strides along the four fastest dimensions
// @param RESULT_SLOWEST_STRIDE    the result's stride along the slowest dimension
// @param RESIDUAL_STRIDES         the residual's strides along the four fastest dimensions
// @param RESIDUAL_SLOWEST_STRIDE  the residual's stride along the slowest dimension
// @param IS_SHUFFLED              whether the result and the partials are shuffled

#include "common/store.cl"
#if BLOCK_SPLITS
#include "common/long_sum.cl"
#endif

#if IS_SHUFFLED
// @param SHUFFLE       subpixels of a pixel, along each axis
// @param WIDTH_PITCH   from one position of the partials to the next in width
// @param HEIGHT_PITCH  and in height

// The width and the height are multiples of SHUFFLE.
INLINE index_t subpixel_of(index_t element, const Sizes sizes) {
  return element / HEIGHT_PITCH % SHUFFLE * SHUFFLE + element / WIDTH_PITCH % SHUFFLE;
}
#endif

#define LANES (GROUP_SIZE / WAYS)

typedef PACK(sum, VECTOR) Sums;

INLINE void add(Sums* total, BITS(sum, VECTOR) bits) {
  const Sums addend = {bits};
  UNROLL for (int i = 0; i < VECTOR; ++i) total->at[i] += addend.at[i];
}

INLINE void store_element(Output output, Channel channel, index_t element, sum_t sum, const Sizes sizes) {
  index4 position;
  position.x = take_digit(&element, EXTENTS.x);
  position.y = take_digit(&element, EXTENTS.y);
  position.z = take_digit(&element, EXTENTS.z);
  position.w = take_digit(&element, EXTENTS.w);
  store_result(output, channel, offset_of(position, RESULT_STRIDES) + element * RESULT_SLOWEST_STRIDE,
               offset_of(position, RESIDUAL_STRIDES) + element * RESIDUAL_SLOWEST_STRIDE, sum);
}

KERNEL sum_splits(BUFFER(const sum_t, partials), OUTPUT_PARAMETERS, const Sizes sizes) {
  local BITS(sum, VECTOR) shares[GROUP_SIZE];
  const Output output = OUTPUT_FROM_PARAMETERS;
  const int item = get_local_id(0), way = item / LANES;
  const index_t element = ((index_t)get_group_id(0) * LANES + item % LANES) * VECTOR;

  Sums total = {0};
  if (element < ELEMENTS) {
    const global sum_t* first = partials + partials_offset + element;
#if BLOCK_SPLITS
    sum_t aside[VECTOR] = {0};
#endif
#pragma unroll 8
    for (int split = way; split < SPLITS; split += WAYS) {
      add(&total, *(const global BITS(sum, VECTOR)*)(first + split * SPLIT_PITCH));
#if BLOCK_SPLITS
      if (split / WAYS % BLOCK_SPLITS == 0) UNROLL for (int i = 0; i < VECTOR; ++i) SET_ASIDE(aside[i], total.at[i]);
#endif
    }
#if BLOCK_SPLITS
    UNROLL for (int i = 0; i < VECTOR; ++i) total.at[i] += aside[i];
#endif
  }
  if (WAYS > 1) {
    shares[item] = BITS_OF(total);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (way > 0 || element >= ELEMENTS) return;
  UNROLL for (int other = 1; other < WAYS; ++other) add(&total, shares[item + other * LANES]);

  Channel channels[VECTOR];
  sum_t sums[VECTOR];
  UNROLL for (int i = 0; i < VECTOR; ++i) {
    index_t channel = (element + i) / CHANNEL_PITCH % CHANNELS;
#if IS_SHUFFLED
    channel = channel * SHUFFLE * SHUFFLE + subpixel_of(element + i, sizes);
#endif
    channels[i] = load_channel(output, channel), sums[i] = total.at[i];
  }
  if (RESULT_VECTOR == VECTOR) store_results(output, channels, 1, element, element, sums);  // as the partials lie
  UNROLL for (int i = 0; i < VECTOR && RESULT_VECTOR != VECTOR; ++i) {
    if (element + i < ELEMENTS) store_element(output, channels[i], element + i, sums[i], sizes);
  }
}
