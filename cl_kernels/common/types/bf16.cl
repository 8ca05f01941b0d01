// bf16 as bits, which are the upper half of an f32.

#include "common/pack.cl"

typedef ushort side_t;
DEFINE_BITS(side_bits, ushort, ushort, uint, uint2, uint4, uint8);

INLINE float side_to_sum(side_t value) { return as_float((uint)value << 16); }

// Rounds to nearest even. A NaN is set apart, since the carry could turn it into a number.
INLINE side_t side_from_float(float value) {
  const uint bits = as_uint(value);
  return isnan(value) ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}
