// Two kernels that show what a driver makes of any other.
//
// @param WORDS  elements of the local array

#include "arch/amd_barrier.cl"

// Is asked about, but never run. It has a barrier and a local array, as most kernels do.
kernel void gauge(global uint* values) {
  local uint shared[WORDS];
  const uint item = get_local_id(0);
  shared[item % WORDS] = values[item];
  barrier(CLK_LOCAL_MEM_FENCE);
  values[item] = shared[values[item] % WORDS];
}

// One work-item runs it, on two ones and a count of turns. A sound driver appends 1 and that count.
kernel void known_answers(global int* values) {
  int turns = 0;
  for (int turn = 0; turn < values[2]; ++turn) turns += values[turn % 2];
  values[3] = (long)values[0] < 4;
  values[4] = turns;
}
