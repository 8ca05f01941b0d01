// Reads one element of an operand with no branch, so that many such reads are on their way at once.

#include "common/operands.cl"

#define READ_ELEMENT(type)                                                                                  \
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; mov.b32 %0, 0; @p ld.global.nc.L1::evict_first." type \
               " %0, [%1]; }"                                                                               \
               : "=&r"(bits)                                                                                \
               : "l"(from), "r"((uint)exists))

// Its bits, or 0.
INLINE uint read_element_if(bool exists, const global operand_t* from) {
  uint bits;
  if (sizeof(operand_t) == 2) READ_ELEMENT("u16");
  if (sizeof(operand_t) == 4) READ_ELEMENT("u32");
  return bits;
}
