// NVIDIA's own float atomic, which does not wait for an answer. It flushes subnormal numbers to zero.

INLINE void add_atomically(global float* target, float value) {
  asm volatile("red.global.add.f32 [%0], %1;" ::"l"(target), "f"(value) : "memory");
}
