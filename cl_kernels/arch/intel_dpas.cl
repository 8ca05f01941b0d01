// Intel's XMX, through cl_intel_subgroup_matrix_multiply_accumulate.

#include "arch/mma.cl"

#define MMA_CALL JOIN(intel_sub_group_, MMA_NAME)

#include "arch/builtin_mma.cl"
