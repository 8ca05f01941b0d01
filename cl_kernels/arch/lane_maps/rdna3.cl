// The lane map of RDNA3's WMMA in waves of 32. It is from AMD's Matrix Instruction Calculator.

#include "arch/lane_maps/place.cl"

// Both halves of the wave must hold the operands. Taking from each in turn shows a wrong copy.
INLINE int either_half(int k) { return (k + lane() + lane() / 16) % 2 * 16; }

INLINE LanePlace place_of_a(int m, int k) { return place(either_half(k) + m, k); }
INLINE LanePlace place_of_b(int k, int n) { return place(either_half(k) + n, k); }
INLINE LanePlace place_of_d(int m, int n) { return place(m % 2 * 16 + n, m / 2); }
