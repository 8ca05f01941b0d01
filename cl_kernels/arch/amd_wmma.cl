// The matrix instructions of AMD's RDNA3 and RDNA4.
//
// @param MMA_OPERAND  the type in which the built-in function takes A and B

#include "arch/mma.cl"

#if MMA_IS_INTEGER
// Both operands are signed, and the sums wrap.
#define MMA_CALL(a, b, c) JOIN(__builtin_amdgcn_wmma_, MMA_NAME)(true, a, true, b, c, false)
#else
#define MMA_CALL(a, b, c) \
  JOIN(__builtin_amdgcn_wmma_, MMA_NAME)(JOIN(as_, MMA_OPERAND)(a), JOIN(as_, MMA_OPERAND)(b), c)
#endif

#include "arch/builtin_mma.cl"
