// Rounds two floats to bf16 in one instruction, and takes the largest finite value for any beyond it.

#include "common/basics.cl"

INLINE uint pack_finite_bf16(float low, float high) {
  uint word;
  asm("cvt.rn.satfinite.bf16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low));
  return word;
}
