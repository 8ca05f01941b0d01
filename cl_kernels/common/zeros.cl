// The zero points of common/quantised.cl for a kernel that takes any operands.
//
// @param IS_QUANTISED     whether an operand is unsigned, or has a zero point
// @param HAS_ZERO_POINTS  whether the kernel lists ZERO_PARAMETERS

#include "common/operands.cl"
#if IS_QUANTISED
#include "common/quantised.cl"

#if HAS_SOURCE_ZERO
#if HAS_FACTOR_ZERO
#define ZERO_PARAMETERS BUFFER(const operand_t, x_zero), BUFFER(const operand_t, w_zero)
#else
#define ZERO_PARAMETERS BUFFER(const operand_t, x_zero)
#endif
#else
#define ZERO_PARAMETERS BUFFER(const operand_t, w_zero)
#endif
#endif
