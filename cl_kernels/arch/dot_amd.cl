// The dot product of four i8 from gfx906 to RDNA2, and on CDNA. It wraps, as a plain sum does.

#include "common/basics.cl"

INLINE int add_dot(int a, int b, int sum) { return __builtin_amdgcn_sdot4(a, b, sum, false); }
