// Guards for a shift with edge=keep, where every element exists. A tap's guard is the way back from its shift, and a
// pixel's is a mask that lets this through on the edge.

#include "common/shift.cl"
#include "igemm/guard.cl"

typedef index_t Guard;

INLINE Guard tap_guard(index4 tap, const Sizes sizes) {
  return (REACH.x - tap.x) * SOURCE_TERM_STRIDES.x + (REACH.y - tap.y) * SOURCE_TERM_STRIDES.y;
}

INLINE Guard pixel_guard(index4 position, const Sizes sizes) { return is_kept(position + REACH, sizes) ? -1 : 0; }

INLINE bool guards_agree(Guard a, Guard b, const Sizes sizes) { return true; }

INLINE index_t guards_detour(Guard a, Guard b) { return a & b; }
