// The kernel of the bias gradient: db[channel] is the sum of dy over the batch and the image. A work-group takes
// CHANNEL_LANES channels and one of SPLITS shares of the pixels.
//
// @param CHANNELS        channels of dy
// @param CHANNEL_STRIDE  from one channel of dy to the next
// @param CHANNEL_LANES   channels of a work-group
// @param PIXELS          elements of one channel
// @param MERGED_DIMS     dimensions that a channel's elements lie in: at most 2, or 4
// @param EXTENTS         extents of a channel's dimensions, fastest first
// @param STRIDES         strides of a channel's dimensions, fastest first
// @param IS_SHUFFLED     whether dy is shuffled

#include "common/long_sum.cl"
#include "common/split.cl"
#include "common/store.cl"
#if IS_SHUFFLED
#include "common/shuffle.cl"
#endif

#define PIXEL_LANES (GROUP_SIZE / CHANNEL_LANES)
#define BLOCK_TERMS 256

INLINE index_t pixel_offset(index_t pixel, const Sizes sizes) {
  index4 position;
  position.x = take_digit(&pixel, EXTENTS.x);
  position.y = MERGED_DIMS > 2 ? take_digit(&pixel, EXTENTS.y) : pixel;
  position.z = MERGED_DIMS > 2 ? take_digit(&pixel, EXTENTS.z) : 0;
  position.w = MERGED_DIMS > 2 ? pixel : 0;
  return offset_of(position, STRIDES);
}

KERNEL bias_gradient(BUFFER(const operand_t, dy), OUTPUT_PARAMETERS, const Sizes sizes) {
  local sum_t shares[GROUP_SIZE];
  const Output output = OUTPUT_FROM_PARAMETERS;
  const int item = get_local_id(0);
  index_t split = get_group_id(0);
  const index_t channel = take_digit(&split, CEIL_DIV(CHANNELS, CHANNEL_LANES)) * CHANNEL_LANES + item % CHANNEL_LANES;
  const index_t step = SPLITS * PIXEL_LANES, end = channel < CHANNELS ? PIXELS : 0;
#if IS_SHUFFLED
  dy += dy_offset + SHUFFLED_OFFSET(channel);
#else
  dy += dy_offset + channel * CHANNEL_STRIDE;
#endif

  sum_t total = 0, block = 0;
  for (index_t first = split * PIXEL_LANES + item / CHANNEL_LANES; first < end; first += BLOCK_TERMS * step) {
    const int terms = min(CEIL_DIV(end - first, step), (index_t)BLOCK_TERMS);
#pragma unroll 8
    for (int term = 0; term < terms; ++term) block += operand_to_sum(dy[pixel_offset(first + term * step, sizes)]);
    SET_ASIDE(total, block);
  }

  shares[item] = total;
  for (int apart = GROUP_SIZE / 2; apart >= CHANNEL_LANES; apart /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < apart) shares[item] += shares[item + apart];
  }
  if (item >= CHANNEL_LANES || channel >= CHANNELS) return;
#if IS_SHUFFLED
  store_result(output, load_channel(output, 0), split * SPLIT_PITCH + filter_of(channel), 0, shares[item]);
#else
  store_result(output, load_channel(output, 0), split * SPLIT_PITCH + channel, 0, shares[item]);
#endif
}
