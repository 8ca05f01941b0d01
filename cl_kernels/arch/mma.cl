// The matrix instruction that a wave runs, or its emulation: D[m, n] += A[m, k] * B[k, n]. Its file has
//
//   void multiply_fragments(Wave wave, sum_t sums[LANE_SUMS], MmaA a, MmaB b)
//
// and its lane map says which elements a lane holds.
//
// @param MMA_M       extent of the instruction in m
// @param MMA_N       extent of the instruction in n
// @param MMA_K       extent of the instruction in k
// @param MMA_A_BITS  the type in which a lane holds its part of A
// @param MMA_B_BITS  the type in which a lane holds its part of B
// @param LANE_SUMS   elements of D that a lane holds

#include "arch/wave.cl"
#include "common/operands.cl"

typedef MMA_A_BITS MmaA;
typedef MMA_B_BITS MmaB;

#if IS_EMULATED
#include "arch/emulated_mma.cl"
#else
// @param MMA_WRAPPER     arch/nvidia_mma.cl, arch/amd_*.cl or arch/intel_dpas.cl
// @param MMA_NAME        the instruction's shape and types, as its vendor spells them
// @param MMA_IS_INTEGER  whether the instruction sums integers
#include MMA_WRAPPER
#endif
