// The layout of a prepared filter: floats as [group][panel][phase][term][lane], or [column][panel]... where the lanes
// are groups. A phase's terms have their width fastest and their channel slowest, so a box of them is one run. No size
// of an image plays a part, and one prepared filter serves them all.

#include "common/basics.cl"

// The place in its panel of the phase's `term`. The phase has every `periods`-th of the filter's terms from `first` on.
INLINE index_t prepared_place(index4 term, index4 first, index4 periods, index4 filter) {
  const index4 own = CEIL_DIV(filter - first, periods);
  const index4 earlier = first * (filter / periods) + min(first, filter % periods);
  const index_t earlier_taps = earlier.z * filter.y * filter.x + own.z * (earlier.y * filter.x + own.y * earlier.x);
  return earlier_taps * filter.w + ((term.w * own.z + term.z) * own.y + term.y) * own.x + term.x;
}
