// The zero points of common/quantised.cl for a kernel that takes any operands. Those that have none get 0.
//
// @param IS_QUANTISED  whether an operand is unsigned, or has a zero point

#include "common/operands.cl"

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
