// The emulation of counters, for a CPU. Its caches are coherent, and its atomics keep the order of memory.

#include "common/basics.cl"

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

INLINE uint glance_at(global uint* counter) { return atomic_or(counter, 0); }
INLINE uint look_at(global uint* counter) { return atomic_or(counter, 0); }
INLINE uint take_number(global uint* counter) { return atomic_inc(counter); }
INLINE void count_up(global uint* counter) { atomic_inc(counter); }
INLINE uint count_and_look(global uint* counter) { return atomic_inc(counter); }
INLINE ulong glance_at_mark(global ulong* place) { return atom_add(place, 0); }
INLINE ulong look_at_mark(global ulong* place) { return atom_add(place, 0); }
INLINE void leave_mark(global ulong* place, ulong mark) { atom_xchg(place, mark); }
INLINE ulong swap_mark(global ulong* place, ulong mark) { return atom_xchg(place, mark); }
INLINE void replace_mark(global ulong* place, ulong expected, ulong mark) { atom_cmpxchg(place, expected, mark); }
INLINE ulong count_on_mark(global ulong* place) { return atom_inc(place); }
INLINE void fetch_ahead(const global void* line) {}
