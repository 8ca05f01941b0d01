// Between a shuffled output and its copy, which is as it was before the shuffle.
//
// @param TO_COPY  whether the copy is the result
// @param SHUFFLE  the side of the square of pixels that one pixel's channels become

#include "expand/from.cl"

INLINE index4 shuffled(index4 at) {
  index_t channel = at.w;
  const index_t x = take_digit(&channel, SHUFFLE), y = take_digit(&channel, SHUFFLE);
  return (index4)(at.x * SHUFFLE + x, at.y * SHUFFLE + y, 0, channel);
}

INLINE index4 unshuffled(index4 at) {
  return (index4)(at.x / SHUFFLE, at.y / SHUFFLE, 0, (at.w * SHUFFLE + at.y % SHUFFLE) * SHUFFLE + at.x % SHUFFLE);
}

INLINE index_t channel_of(Place place) { return unshuffled(place.at).w; }

#if TO_COPY
#include "expand/stretch.cl"

INLINE void add_elements(sum_t sums[RESULT_VECTOR], const global from_t* from, Place place, const Sizes sizes) {
  UNROLL for (int i = 0; i < RESULT_VECTOR; ++i) {
    add_stretch(sums + i, from, shuffled(place.at + i * ALONG_VECTOR), place.outer, sizes);
  }
}
#else
INLINE void add_elements(sum_t sums[RESULT_VECTOR], const global from_t* from, Place place, const Sizes sizes) {
  add_vector(sums, from, unshuffled(place.at), place.outer, sizes);
}
#endif
