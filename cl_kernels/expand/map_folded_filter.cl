// Between a filter and its folded copy. Where y is folded too, each of its phases has the filter moved on by a stride,
// so that the copy is a band matrix, and a tap's gradient is the sum of a diagonal.
//
// @param TO_COPY       whether the copy is the result
// @param FROM_EXTENTS  the width, height and depth of the filter that is gathered from
// @param STRIDE        the layer's stride in width

#include "expand/folding.cl"  // @as x_
#include "expand/folding.cl"  // @as y_
#include "expand/from.cl"

INLINE index_t channel_of(Place place) { return 0; }

INLINE sum_t element_of_copy(const global from_t* from, index4 at, index_t outer, const Sizes sizes) {
  const index4 filter = y_digits_of(outer);
  return element_or_zero(from, x_unfold(at) - (index4)(filter.x * STRIDE, 0, 0, 0), filter.w, FROM_EXTENTS, sizes);
}

INLINE sum_t sum_of_diagonal(const global from_t* from, index4 at, index_t outer, const Sizes sizes) {
  sum_t sum = 0;
  for (index_t phase = 0; phase < Y_RUNS.x; ++phase) {
    sum += element_or_zero(from, x_fold(at + (index4)(phase * STRIDE, 0, 0, 0)),
                           y_channel_of((index4)(phase, 0, 0, outer)), FROM_EXTENTS, sizes);
  }
  return sum;
}

INLINE void add_elements(sum_t sums[RESULT_VECTOR], const global from_t* from, Place place, const Sizes sizes) {
  UNROLL for (int i = 0; i < RESULT_VECTOR; ++i) {
    const index4 at = place.at + i * ALONG_VECTOR;
    sums[i] += TO_COPY ? element_of_copy(from, at, place.outer, sizes) : sum_of_diagonal(from, at, place.outer, sizes);
  }
}
