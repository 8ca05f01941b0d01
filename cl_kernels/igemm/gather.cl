// The data gradient of a shift with edge=keep, from the outputs' unshifted sums. An element of x is read by the output
// that its shift leads from, unless that is kept, and by the one that lies on it, if that is.
//
// @param BATCH             images of the batch
// @param ITEM_IMAGES       images that a work-item takes
// @param FASTEST_FIRST     the digits of a position, in the order in which they lie in the result
// @param OUTPUT_STEPS      the convolution's stride
// @param SUM_STRIDES       strides of the outputs' sums, as (w, h, channel, n)
// @param RESULT_STRIDES    strides of dx, as (w, h, channel, n)
// @param RESIDUAL_STRIDES  strides of the residual, as (w, h, channel, n)

#include "common/shift.cl"
#include "common/store.cl"

INLINE sum_t sum_on(const global sum_t* sums, index4 pixel, bool reads, const Sizes sizes) {
  reads &= (unsigned_index_t)pixel.x % OUTPUT_STEPS.x == 0 && (unsigned_index_t)pixel.y % OUTPUT_STEPS.y == 0;
  return reads ? sums[offset_of(pixel / OUTPUT_STEPS, SUM_STRIDES)] : 0;
}

// Positions are (w, h, channel, n). Neighbouring work-items take neighbouring elements, each in ITEM_IMAGES images.
KERNEL gather(BUFFER(const sum_t, sums), BUFFER(const int, shifts), OUTPUT_PARAMETERS, const Sizes sizes) {
  const Output output = OUTPUT_FROM_PARAMETERS;
  const index_t images_apart = CEIL_DIV(BATCH, ITEM_IMAGES);
  const index_t extents[4] = {IMAGE_EXTENTS.x, IMAGE_EXTENTS.y, SHIFTED_CHANNELS, images_apart};
  const int order[4] = {FASTEST_FIRST};
  index_t rest = get_global_id(0), digits[4];
  UNROLL for (int i = 0; i < 4; ++i) digits[order[i]] = take_digit(&rest, extents[order[i]]);
  if (rest > 0) return;

  const index4 first = (index4)(digits[0], digits[1], digits[2], digits[3]);
  const index4 shift = shift_of(shifts + shifts_offset, first.z), next = (index4)(0, 0, 0, images_apart);
  sum_t totals[ITEM_IMAGES];
  UNROLL for (int i = 0; i < ITEM_IMAGES; ++i) {
    const index4 at = first + i * next;
    totals[i] = sum_on(sums + sums_offset, at - shift, at.w < BATCH && !is_kept(at - shift, sizes), sizes) +
                sum_on(sums + sums_offset, at, at.w < BATCH && is_kept(at, sizes), sizes);
  }
  const Channel channel = load_channel(output, first.z);
  UNROLL for (int i = 0; i < ITEM_IMAGES; ++i) {
    const index4 at = first + i * next;
    if (at.w < BATCH)
      store_result(output, channel, offset_of(at, RESULT_STRIDES), offset_of(at, RESIDUAL_STRIDES), totals[i]);
  }
}
