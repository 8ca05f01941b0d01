// Guards as masks, with a bit for each tap of each padded axis. A tap sets its own bits, and a pixel sets those of the
// taps that would take it into the padding.

#include "common/zeros.cl"
#include "igemm/guard.cl"
#if IS_QUANTISED
#include "arch/opaque.cl"
#endif

typedef uint Guard;

INLINE Guard tap_guard(index4 tap, const Sizes sizes) {
  return (GUARDED_TAPS.x ? 1u << (uint)tap.x : 0) | (GUARDED_TAPS.y ? 1u << (uint)(GUARDED_TAPS.x + tap.y) : 0) |
         (GUARDED_TAPS.z ? 1u << (uint)(GUARDED_TAPS.x + GUARDED_TAPS.y + tap.z) : 0);
}

INLINE Guard pixel_guard(index4 position, const Sizes sizes) {
  Guard guard = 0, bit = 1;
#define MARK_PADDING(axis)                                                                   \
  UNROLL for (int tap = 0; tap < GUARDED_TAPS.axis; ++tap, bit *= 2) {                       \
    if (!has_input(position.axis + tap * TAP_STEPS.axis, SOURCE_EXTENTS.axis)) guard |= bit; \
  }
  MARK_PADDING(x)
  MARK_PADDING(y)
  MARK_PADDING(z)
#if IS_QUANTISED
  guard = opaque(guard);  // short of registers, the compiler would make it anew in each stage
#endif
  return guard;
}

INLINE bool guards_agree(Guard a, Guard b, const Sizes sizes) { return (a & b) == 0; }
