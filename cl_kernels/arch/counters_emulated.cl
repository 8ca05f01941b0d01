// The emulation of counters, for a CPU. Its caches are coherent, and its atomics keep the order of memory.

#include "common/basics.cl"

INLINE uint look_at(global uint* counter) { return atomic_or(counter, 0); }
INLINE void count_up(global uint* counter) { atomic_inc(counter); }
INLINE uint count_and_look(global uint* counter) { return atomic_inc(counter); }
INLINE void fetch_ahead(const global void* line) {}
