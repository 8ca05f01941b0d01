// The tensor that is gathered from. A map has add_elements(), which adds up those of a place of the result, and
// channel_of(), which gives that place's channel in the epilogue.
//
// @param FROM_TYPE          common/types/*.cl
// @param FROM_STRIDES       its strides, as (w, h, d, channel)
// @param FROM_OUTER_STRIDE  from one of its images or filters to the next
// @param ALONG_CHANNELS     whether a vector of the result runs along its channels, and not its width

#include "common/store.cl"
#include FROM_TYPE  // @as from_

// From one element of a vector to the next.
#define ALONG_VECTOR ((index4)(!ALONG_CHANNELS, 0, 0, ALONG_CHANNELS))

typedef struct {
  index4 at;  // (w, h, d, channel)
  index_t outer;
} Place;

// The channels from `at` on.
INLINE void add_vector(sum_t sums[RESULT_VECTOR], const global from_t* from, index4 at, index_t outer,
                       const Sizes sizes) {
  PACK(from, RESULT_VECTOR) pack;
  BITS_OF(pack) =
      *(const global BITS(from, RESULT_VECTOR)*)(from + offset_of(at, FROM_STRIDES) + outer * FROM_OUTER_STRIDE);
  UNROLL for (int i = 0; i < RESULT_VECTOR; ++i) sums[i] += from_to_sum(pack.at[i]);
}
