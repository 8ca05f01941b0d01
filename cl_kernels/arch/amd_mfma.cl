// The matrix cores of AMD's CDNA.
//
// @param MMA_OPERAND  the type in which the built-in function takes A and B

#include "arch/mma.cl"

#define MMA_CALL(a, b, c) \
  JOIN(__builtin_amdgcn_mfma_, MMA_NAME)(JOIN(as_, MMA_OPERAND)(a), JOIN(as_, MMA_OPERAND)(b), c, 0, 0, 0)

#include "arch/builtin_mma.cl"
