// Rounds two floats to 16 bits each, in one instruction.
//
// @param PACKED_TYPE  PTX's name of the result's 16-bit type

#include "common/basics.cl"

INLINE uint pack_pair(float low, float high) {
  uint word;
  asm("cvt.rn." PACKED_TYPE "x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low));
  return word;
}
