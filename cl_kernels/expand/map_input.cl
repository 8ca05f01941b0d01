// Between the layer's input and its copy, which has every repeat and the padding of a mode. An element of the copy is
// one of the input, and one of the input's gradient is the sum of all its copies.
//
// @param TO_COPY        whether the copy is the result
// @param INPUT_EXTENTS  the input's width, height and depth
// @param COPY_EXTENTS   those of the copy
// @param LEADING        positions of the copy before the image

#include "common/repeats.cl"
#include "expand/from.cl"

INLINE index_t channel_of(Place place) { return place.at.w; }

#if TO_COPY
#define ELEMENT(axis) repeated_element(place.at.axis - LEADING.axis, 1, NEAREST.axis, INPUT_EXTENTS.axis)

INLINE void add_elements(sum_t sums[RESULT_VECTOR], const global from_t* from, Place place, const Sizes sizes) {
  add_vector(sums, from, (index4)(ELEMENT(x), ELEMENT(y), ELEMENT(z), place.at.w), place.outer, sizes);
}
#else
INLINE void add_elements(sum_t sums[RESULT_VECTOR], const global from_t* from, Place place, const Sizes sizes) {
  index4 at = place.at;
  FOR_EACH_REPEAT(at, place.at, -LEADING, COPY_EXTENTS - LEADING - 1, INPUT_EXTENTS) {
    add_vector(sums, from, at + LEADING, place.outer, sizes);
  }
}
#endif
