// The types of the operands and of their sums.
//
// @param OPERAND_TYPE  common/types/*.cl
// @param SUM_TYPE      common/types/*.cl
// @param HAS_NVIDIA_MATH  whether exponentials and conversions may use inline PTX
// @param HAS_NVIDIA_PAIRS  whether inline PTX may round two floats to the operands' type at once
// @param HAS_NVIDIA_BYTE_PAIRS  whether it may round two to bytes at once

#include OPERAND_TYPE  // @as operand_
#include SUM_TYPE      // @as sum_
