// Between a filter and its merged form. Tap r is a part of the merged taps from r * SPACINGS on, REPEATS of them, so a
// merged tap is a sum of taps, and a tap's gradient a sum of merged ones.
//
// @param TO_MERGED  whether the merged filter is the result
// @param TAPS       the filter's width, height and depth
// @param SPACINGS   how far apart the taps lie in the merged filter
// @param REPEATS    how many merged taps have each

#include "expand/from.cl"

INLINE index_t channel_of(Place place) { return 0; }

INLINE void add_elements(sum_t sums[RESULT_VECTOR], const global from_t* from, Place place, const Sizes sizes) {
#if TO_MERGED
  const index4 first = CEIL_DIV(max(place.at - REPEATS + 1, (index4)0), SPACINGS);
  const index4 end = min(place.at / SPACINGS + 1, TAPS);
#else
  const index4 first = place.at * SPACINGS, end = first + REPEATS;
#endif
  index4 at = place.at;
  for (at.z = first.z; at.z < end.z; ++at.z) {
    for (at.y = first.y; at.y < end.y; ++at.y) {
      for (at.x = first.x; at.x < end.x; ++at.x) add_vector(sums, from, at, place.outer, sizes);
    }
  }
}
