// Between a filter and its folded copy. Where y is folded too, each of its phases has the filter moved on by a stride,
// so that the copy is a band matrix, and a tap's gradient is the sum of a diagonal.
//
// @param TO_COPY  whether the copy is the result
// @param STRIDE   the layer's stride in width

#include "expand/folding.cl"  // @as x_
#include "expand/folding.cl"  // @as y_
#include "expand/stretch.cl"

INLINE index_t channel_of(Place place) { return 0; }

INLINE void add_tap(sum_t* sum, const global from_t* from, index4 at, index_t outer, const Sizes sizes) {
  const index4 filter = y_digits_of(outer);
  add_stretch(sum, from, x_unfold(at) - (index4)(filter.x * STRIDE, 0, 0, 0), filter.w, sizes);
}

INLINE void add_diagonal(sum_t* sum, const global from_t* from, index4 at, index_t outer, const Sizes sizes) {
  for (index_t phase = 0; phase < Y_RUNS.x; ++phase) {
    add_stretch(sum, from, x_fold(at + (index4)(phase * STRIDE, 0, 0, 0)), y_channel_of((index4)(phase, 0, 0, outer)),
                sizes);
  }
}

INLINE void add_elements(sum_t sums[RESULT_VECTOR], const global from_t* from, Place place, const Sizes sizes) {
  UNROLL for (int i = 0; i < RESULT_VECTOR; ++i) {
    const index4 at = place.at + i * ALONG_VECTOR;
    if (TO_COPY) add_tap(sums + i, from, at, place.outer, sizes);
    if (!TO_COPY) add_diagonal(sums + i, from, at, place.outer, sizes);
  }
}
