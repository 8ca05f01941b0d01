// Adds up the partial sums of a split reduction in a fixed order, and stores the totals through the epilogue.
// The partials are SPLITS packed copies of the result, SPLIT_PITCH apart. WAYS work-items share each vector.

#define LANES (GROUP_SIZE / WAYS)

typedef PACK(sum, RESULT_VECTOR) Sums;

INLINE void add(Sums* total, BITS(sum, RESULT_VECTOR) bits) {
  const Sums addend = {bits};
  UNROLL for (int i = 0; i < RESULT_VECTOR; ++i) total->at[i] += addend.at[i];
}

KERNEL sum_splits(BUFFER(const sum_t, partials), OUTPUT_PARAMETERS, const Sizes sizes) {
  local BITS(sum, RESULT_VECTOR) shares[GROUP_SIZE];
  const Output output = OUTPUT_FROM_PARAMETERS;
  const int item = get_local_id(0), way = item / LANES;
  const index_t element = ((index_t)get_group_id(0) * LANES + item % LANES) * RESULT_VECTOR;

  Sums total = {0};
  if (element < ELEMENTS) {
    const global sum_t* first = partials + partials_offset + element;
#pragma unroll 8
    for (int split = way; split < SPLITS; split += WAYS) {
      add(&total, *(const global BITS(sum, RESULT_VECTOR)*)(first + split * SPLIT_PITCH));
    }
  }
  if (WAYS > 1) {
    shares[item] = total.bits;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (way > 0 || element >= ELEMENTS) return;
  UNROLL for (int other = 1; other < WAYS; ++other) add(&total, shares[item + other * LANES]);

  index_t at = element, residual_at = element;
  if (!RESULT_IS_PACKED) {
    index_t slowest = element;
    index4 position;
    position.x = take_digit(&slowest, EXTENTS.x);
    position.y = take_digit(&slowest, EXTENTS.y);
    position.z = take_digit(&slowest, EXTENTS.z);
    position.w = take_digit(&slowest, EXTENTS.w);
    at = offset_of(position, RESULT_STRIDES) + slowest * RESULT_SLOWEST_STRIDE;
    residual_at = offset_of(position, RESIDUAL_STRIDES) + slowest * RESIDUAL_SLOWEST_STRIDE;
  }
  Channel channels[RESULT_VECTOR];
  UNROLL for (int i = 0; i < RESULT_VECTOR; ++i) {
    channels[i] = load_channel(output, (element + i) / CHANNEL_PITCH % CHANNELS);
  }
  store_results(output, channels, 1, at, residual_at, total.at);
}
