// Four operands that move and are widened together.

#include "common/operands.cl"

typedef PACK(operand, 4) Quad;

INLINE float4 widen(Quad quad) {
  return (float4)(operand_to_sum(quad.at[0]), operand_to_sum(quad.at[1]), operand_to_sum(quad.at[2]),
                  operand_to_sum(quad.at[3]));
}

INLINE float4 staged_quad(const local operand_t* first) {
  const Quad quad = {*(const local BITS(operand, 4)*)first};
  return widen(quad);
}
