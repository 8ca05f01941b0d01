// NVIDIA's counters, in the memory model of sm_70 and later.

#include "common/basics.cl"

INLINE uint glance_at(global uint* counter) {
  uint value;
  asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(counter) : "memory");
  return value;
}

// This empties the first-level cache, which other groups are using, so it is not for a loop.
INLINE uint look_at(global uint* counter) {
  uint value;
  asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(counter) : "memory");
  return value;
}

// This is no `add`, for which the compiler would pool the lanes' requests, and wait for the answer at once.
INLINE uint take_number(global uint* counter) {
  uint value;
  asm volatile("atom.relaxed.gpu.global.inc.u32 %0, [%1], 0x7fffffff;" : "=r"(value) : "l"(counter));
  return value;
}

INLINE void count_up(global uint* counter) {
  asm volatile("red.release.gpu.global.inc.u32 [%0], 0x7fffffff;" ::"l"(counter) : "memory");
}

INLINE uint count_and_look(global uint* counter) {
  uint value;
  asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], 0x7fffffff;" : "=r"(value) : "l"(counter) : "memory");
  return value;
}

INLINE ulong glance_at_mark(global ulong* place) {
  ulong mark;
  asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(mark) : "l"(place) : "memory");
  return mark;
}

INLINE ulong look_at_mark(global ulong* place) {
  ulong mark;
  asm volatile("ld.acquire.gpu.global.u64 %0, [%1];" : "=l"(mark) : "l"(place) : "memory");
  return mark;
}

INLINE void leave_mark(global ulong* place, ulong mark) {
  asm volatile("st.release.gpu.global.u64 [%0], %1;" ::"l"(place), "l"(mark) : "memory");
}

INLINE ulong swap_mark(global ulong* place, ulong mark) {
  asm volatile("atom.relaxed.gpu.global.exch.b64 %0, [%1], %0;" : "+l"(mark) : "l"(place) : "memory");
  return mark;
}

INLINE void replace_mark(global ulong* place, ulong expected, ulong mark) {
  asm volatile("atom.relaxed.gpu.global.cas.b64 %0, [%1], %0, %2;" : "+l"(expected) : "l"(place), "l"(mark) : "memory");
}

INLINE ulong count_on_mark(global ulong* place) {
  ulong mark;
  asm volatile("atom.acq_rel.gpu.global.add.u64 %0, [%1], 1;" : "=l"(mark) : "l"(place) : "memory");
  return mark;
}

// Brings a line into the last-level cache, where it stays up to date whoever writes it.
INLINE void fetch_ahead(const global void* line) { asm volatile("prefetch.global.L2 [%0];" ::"l"(line)); }
