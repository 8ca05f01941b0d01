// The types of the operands and of their sums.
//
// @param OPERAND_TYPE  common/types/*.cl
// @param SUM_TYPE      common/types/*.cl

#include OPERAND_TYPE  // @as operand_
#include SUM_TYPE      // @as sum_
