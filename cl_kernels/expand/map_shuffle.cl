// Between a shuffled output and its copy, which is as it was before the shuffle.
//
// @param TO_COPY  whether the copy is the result
// @param SHUFFLE  the side of the square of pixels that one pixel's channels become

#include "expand/from.cl"

INLINE index4 shuffled(index4 at) {
  return (index4)(at.x * SHUFFLE + at.w % SHUFFLE, at.y * SHUFFLE + at.w / SHUFFLE % SHUFFLE, 0,
                  at.w / (SHUFFLE * SHUFFLE));
}

INLINE index4 unshuffled(index4 at) {
  return (index4)(at.x / SHUFFLE, at.y / SHUFFLE, 0, (at.w * SHUFFLE + at.y % SHUFFLE) * SHUFFLE + at.x % SHUFFLE);
}

INLINE index_t channel_of(Place place) { return unshuffled(place.at).w; }

INLINE void add_elements(sum_t sums[RESULT_VECTOR], const global from_t* from, Place place, const Sizes sizes) {
  add_vector(sums, from, TO_COPY ? shuffled(place.at) : unshuffled(place.at), place.outer, sizes);
}
