// The type that operands have in local memory.
//
// @param STAGED_TYPE  common/types/*.cl
// @param STAGES_SUMS  whether operands are staged in the type of their sums, and not their own

#include "common/operands.cl"
#include STAGED_TYPE  // @as staged_

#if STAGES_SUMS
INLINE staged_t to_staged(operand_t value) { return operand_to_sum(value); }
#else
INLINE staged_t to_staged(operand_t value) { return value; }
#endif
