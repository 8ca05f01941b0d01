// Guards as positions, for filters with too many taps for a mask: their sum must lie within the source.

typedef int4 Guard;

INLINE Guard tap_guard(index4 tap, const Sizes sizes) { return convert_int4(tap * TAP_STEPS); }
INLINE Guard pixel_guard(index4 position, const Sizes sizes) { return convert_int4(position); }

INLINE bool guards_agree(Guard a, Guard b, const Sizes sizes) {
  return (!GUARDED_TAPS.x || (uint)(a.x + b.x) < (uint)SOURCE_EXTENTS.x) &
         (!GUARDED_TAPS.y || (uint)(a.y + b.y) < (uint)SOURCE_EXTENTS.y) &
         (!GUARDED_TAPS.z || (uint)(a.z + b.z) < (uint)SOURCE_EXTENTS.z);
}

INLINE index_t guards_detour(Guard a, Guard b) { return 0; }
