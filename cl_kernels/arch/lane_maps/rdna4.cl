// The lane map of RDNA4's WMMA in waves of 32. It is from AMD's Matrix Instruction Calculator. The halves of the wave
// take turns at 8 bytes of k.

#include "arch/lane_maps/place.cl"

#define TURN_SLOTS (8 / (int)sizeof(operand_t))

INLINE LanePlace place_of_a(int m, int k) {
  return place(k / TURN_SLOTS % 2 * 16 + m, k / TURN_SLOTS / 2 * TURN_SLOTS + k % TURN_SLOTS);
}

INLINE LanePlace place_of_b(int k, int n) { return place_of_a(n, k); }
INLINE LanePlace place_of_d(int m, int n) { return place(m / 8 * 16 + n, m % 8); }
