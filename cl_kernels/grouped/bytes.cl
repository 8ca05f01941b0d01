// Bytes as floats: whole numbers, less their zero points. The host keeps a sum of their products within 2^24, where
// floats are exact, and cards multiply floats faster than integers.

#include "common/zeros.cl"

#if IS_QUANTISED
#else
#define SOURCE_IS_UNSIGNED 0
#define FACTOR_IS_UNSIGNED 0
#define ZEROS_FROM_PARAMETERS 0

typedef int Zeros;

INLINE int source_zero(Zeros zeros) { return 0; }
INLINE int factor_zero(Zeros zeros, index_t channel) { return 0; }
#endif

// The byte becomes the lowest bits of 2^23, at a fraction of a conversion's cost.
INLINE float value_of(operand_t element, bool is_unsigned, int zero) {
  const int lift = is_unsigned ? 0 : 128;
  return as_float(as_uchar(element) ^ (as_uint(0x1p23f) | lift)) - (0x1p23f + (lift + zero));
}

INLINE float source_value(operand_t element, int zero) { return value_of(element, SOURCE_IS_UNSIGNED, zero); }

INLINE float factor_value(operand_t element, int zero) { return value_of(element, FACTOR_IS_UNSIGNED, zero); }
