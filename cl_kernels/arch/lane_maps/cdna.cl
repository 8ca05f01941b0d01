// The lane map of the 16 x 16 MFMA instructions. It is from AMD's Matrix Instruction Calculator.

#include "arch/lane_maps/place.cl"

#define LANE_SLOTS ((int)(sizeof(MmaA) / sizeof(operand_t)))

INLINE LanePlace place_of_a(int m, int k) { return place(k / LANE_SLOTS * 16 + m, k % LANE_SLOTS); }
INLINE LanePlace place_of_b(int k, int n) { return place(k / LANE_SLOTS * 16 + n, k % LANE_SLOTS); }
INLINE LanePlace place_of_d(int m, int n) { return place(m / 4 * 16 + n, m % 4); }
