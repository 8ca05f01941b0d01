// The dot product of four i8 on sm_61 and later.

#include "common/basics.cl"

INLINE int add_dot(int a, int b, int sum) {
  asm("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
}
