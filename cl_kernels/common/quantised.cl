// Operands that are unsigned, or have zero points. The sum is that of (source - its zero) * (factor - its zero), to
// which a gap adds nothing. All bytes travel as operand_t, which is signed.
//
// @param SOURCE_IS_UNSIGNED  whether the source is u8
// @param FACTOR_IS_UNSIGNED  whether the factor is u8
// @param HAS_SOURCE_ZERO     whether the source has a zero point
// @param HAS_FACTOR_ZERO     whether the factor has a zero point
// @param FACTOR_ZERO_STEP    1 if each channel of the result has its own, and else 0

#include "common/operands.cl"

INLINE int byte_value(operand_t byte, bool is_unsigned) { return is_unsigned ? (int)as_uchar(byte) : (int)byte; }

typedef struct {
  const global operand_t* source;
  const global operand_t* factor;
} Zeros;

#if HAS_SOURCE_ZERO
#define SOURCE_ZERO_START (x_zero + x_zero_offset)
#else
#define SOURCE_ZERO_START 0
#endif
#if HAS_FACTOR_ZERO
#define FACTOR_ZERO_START (w_zero + w_zero_offset)
#else
#define FACTOR_ZERO_START 0
#endif

// For a kernel with the buffers x_zero and w_zero, if the problem has them.
#define ZEROS_FROM_PARAMETERS {SOURCE_ZERO_START, FACTOR_ZERO_START}

INLINE int source_zero(Zeros zeros) { return HAS_SOURCE_ZERO ? byte_value(*zeros.source, SOURCE_IS_UNSIGNED) : 0; }

INLINE int factor_zero(Zeros zeros, index_t channel) {
  return HAS_FACTOR_ZERO ? byte_value(zeros.factor[channel * FACTOR_ZERO_STEP], FACTOR_IS_UNSIGNED) : 0;
}
