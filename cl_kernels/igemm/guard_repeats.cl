// Guards for a padding mode, where every element exists. They are the positions along the padded axes, which a Part's
// offset leaves out, since only their sum tells where the element lies.

#include "common/pad_mode.cl"
#include "igemm/guard.cl"

typedef int4 Guard;

INLINE Guard tap_guard(index4 tap, const Sizes sizes) { return convert_int4(tap * TAP_STEPS); }
INLINE Guard pixel_guard(index4 position, const Sizes sizes) { return convert_int4(position); }
INLINE bool guards_agree(Guard a, Guard b, const Sizes sizes) { return true; }

INLINE index4 unguarded(index4 position) { return GUARDED_TAPS != 0 ? (index4)0 : position; }

INLINE index_t guards_offset(Guard a, Guard b, const Sizes sizes) {
#define PADDED_OFFSET(axis) \
  (GUARDED_TAPS.axis ? padded_position(a.axis + b.axis, SOURCE_EXTENTS.axis) * SOURCE_ROW_STRIDES.axis : 0)
  return PADDED_OFFSET(x) + PADDED_OFFSET(y) + PADDED_OFFSET(z);
}
