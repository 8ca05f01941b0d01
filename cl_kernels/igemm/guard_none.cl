// No guards, since no position falls outside the source.

#include "igemm/guard.cl"

typedef uint Guard;

INLINE Guard tap_guard(index4 tap, const Sizes sizes) { return 0; }
INLINE Guard pixel_guard(index4 position, const Sizes sizes) { return 0; }
INLINE bool guards_agree(Guard a, Guard b, const Sizes sizes) { return true; }
