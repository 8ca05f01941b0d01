// Between an image and its folded copy. What one of them has beyond the other is zero.
//
// @param TO_COPY       whether the copy is the result
// @param FROM_EXTENTS  the width, height and depth of the tensor that is gathered from
// @param LEADING       positions of the first run before the image
// @param STRETCH       neighbours in a vector that are so too in the image's width, or in the copy's channels

#include "expand/folding.cl"  // @as image_
#include "expand/from.cl"

INLINE index_t channel_of(Place place) { return place.at.w; }

INLINE void add_elements(sum_t sums[RESULT_VECTOR], const global from_t* from, Place place, const Sizes sizes) {
  const index4 along_stretch = (index4)(TO_COPY, 0, 0, !TO_COPY);
  UNROLL for (int i = 0; i < RESULT_VECTOR; ++i) {
    const index4 at = place.at + i / STRETCH * STRETCH * ALONG_VECTOR;
    const index4 first = TO_COPY ? image_unfold(at) - LEADING : image_fold(at + LEADING);
    sums[i] += element_or_zero(from, first + i % STRETCH * along_stretch, place.outer, FROM_EXTENTS, sizes);
  }
}
