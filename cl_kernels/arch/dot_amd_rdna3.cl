// The dot product of four i8 from RDNA3 on. Each operand says whether it is signed.

#include "common/basics.cl"

INLINE int add_dot(int a, int b, int sum) { return __builtin_amdgcn_sudot4(true, a, true, b, sum, false); }
