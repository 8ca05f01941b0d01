// The operands as floats. Bytes become whole numbers, less their zero points. The host keeps a sum of their products
// within 2^24, where floats are exact, and cards multiply floats faster than integers.
//
// @param HAS_BYTES  whether the operands are i8 or u8

#include "common/input.cl"
#include "common/zeros.cl"

#if HAS_BYTES
// The byte becomes the lowest bits of 2^23, at a fraction of a conversion's cost.
INLINE float value_of(operand_t element, bool is_unsigned, int zero) {
  const int lift = is_unsigned ? 0 : 128;
  return as_float(as_uchar(element) ^ (as_uint(0x1p23f) | lift)) - (0x1p23f + (lift + zero));
}
#else
INLINE float value_of(operand_t element, bool is_unsigned, int zero) { return input_value(element); }
#endif

INLINE float source_value(operand_t element, int zero) { return value_of(element, SOURCE_IS_UNSIGNED, zero); }

INLINE float factor_value(operand_t element, int zero) { return value_of(element, FACTOR_IS_UNSIGNED, zero); }
