// NVIDIA's counters, in the memory model of sm_70 and later.

#include "common/basics.cl"

INLINE uint look_at(global uint* counter) {
  uint value;
  asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(counter) : "memory");
  return value;
}

INLINE void count_up(global uint* counter) {
  asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(counter) : "memory");
}

INLINE uint count_and_look(global uint* counter) {
  uint value;
  asm volatile("atom.acq_rel.gpu.global.add.u32 %0, [%1], 1;" : "=r"(value) : "l"(counter) : "memory");
  return value;
}

// Brings a line into the last-level cache, where it stays up to date whoever writes it.
INLINE void fetch_ahead(const global void* line) { asm volatile("prefetch.global.L2 [%0];" ::"l"(line)); }
