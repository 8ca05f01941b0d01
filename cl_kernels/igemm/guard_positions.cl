// Guards as positions, for filters with too many taps for a mask: their sum must lie within the source.

#include "igemm/guard.cl"

typedef int4 Guard;

INLINE Guard tap_guard(index4 tap, const Sizes sizes) { return convert_int4(tap * TAP_STEPS); }
INLINE Guard pixel_guard(index4 position, const Sizes sizes) { return convert_int4(position); }

INLINE bool guards_agree(Guard a, Guard b, const Sizes sizes) {
  return (!GUARDED_TAPS.x || has_input(a.x + b.x, SOURCE_EXTENTS.x)) &
         (!GUARDED_TAPS.y || has_input(a.y + b.y, SOURCE_EXTENTS.y)) &
         (!GUARDED_TAPS.z || has_input(a.z + b.z, SOURCE_EXTENTS.z));
}
