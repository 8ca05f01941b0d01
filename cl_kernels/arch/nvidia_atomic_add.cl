// NVIDIA's own float atomic, which does not wait for an answer. It flushes subnormal numbers to zero.

#include "common/basics.cl"

INLINE void add_atomically(global float* to, float value) {
  asm volatile("red.global.add.f32 [%0], %1;" ::"l"(to), "f"(value) : "memory");
}
