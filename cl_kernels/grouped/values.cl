// The operands as floats. Bytes become whole numbers, less their zero points. The host keeps a sum of their products
// within 2^24, where floats are exact, and cards multiply floats faster than integers.
//
// @param HAS_BYTES     whether the operands are i8 or u8
// @param IS_QUANTISED  whether an operand is unsigned, or has a zero point

#include "common/input.cl"

// A kernel lists ZERO_PARAMETERS, and starts with `const Zeros zeros = ZEROS_FROM_PARAMETERS`.
#if IS_QUANTISED
#include "common/quantised.cl"

#if HAS_SOURCE_ZERO
#define SOURCE_ZERO_PARAMETER BUFFER(const operand_t, x_zero),
#else
#define SOURCE_ZERO_PARAMETER
#endif
#if HAS_FACTOR_ZERO
#define ZERO_PARAMETERS SOURCE_ZERO_PARAMETER BUFFER(const operand_t, w_zero),
#else
#define ZERO_PARAMETERS SOURCE_ZERO_PARAMETER
#endif
#else
#define SOURCE_IS_UNSIGNED 0
#define FACTOR_IS_UNSIGNED 0
#define ZERO_PARAMETERS
#define ZEROS_FROM_PARAMETERS 0

typedef int Zeros;

INLINE int source_zero(Zeros zeros) { return 0; }
INLINE int factor_zero(Zeros zeros, index_t channel) { return 0; }
#endif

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
