// bf16 is the upper half of an f32.

typedef ushort element_t;
typedef ushort element_bits1;
typedef WORDS_OR_ELEMENTS(uint, ushort2) element_bits2;
typedef WORDS_OR_ELEMENTS(uint2, ushort4) element_bits4;
typedef WORDS_OR_ELEMENTS(uint4, ushort8) element_bits8;
typedef WORDS_OR_ELEMENTS(uint8, ushort16) element_bits16;

INLINE float element_to_sum(element_t value) { return as_float((uint)value << 16); }

// Rounds to nearest even. A NaN is set apart, since the carry could turn it into a number.
INLINE element_t element_from_float(float value) {
  const uint bits = as_uint(value);
  return isnan(value) ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}
