// Between an image and its folded copy. What one of them has beyond the other is zero.
//
// @param TO_COPY  whether the copy is the result
// @param LEADING  positions of the first run before the image

#include "expand/folding.cl"  // @as image_
#include "expand/stretch.cl"

INLINE index_t channel_of(Place place) { return place.at.w; }

INLINE void add_elements(sum_t sums[RESULT_VECTOR], const global from_t* from, Place place, const Sizes sizes) {
  UNROLL for (int i = 0; i < RESULT_VECTOR; i += STRETCH) {
    const index4 at = place.at + i * ALONG_VECTOR;
    add_stretch(sums + i, from, TO_COPY ? image_unfold(at) - LEADING : image_fold(at + LEADING), place.outer, sizes);
  }
}
