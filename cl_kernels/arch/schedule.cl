// Holds AMD's compiler to an order, at the cost of no instruction. It would put the stores of a stage, and so the wait
// for their global loads, before the products that are meant to hide those.

#include "common/operands.cl"

// What makes `sum` comes before any later access to memory.
INLINE void settle(sum_t sum) {
#ifdef __AMDGCN__
  __asm__ volatile("" : : "v"(sum));
#endif
}

// What uses the result comes after all that has settled.
INLINE uint after_settling(uint value) {
#ifdef __AMDGCN__
  __asm__ volatile("" : "+s"(value));
#endif
  return value;
}
