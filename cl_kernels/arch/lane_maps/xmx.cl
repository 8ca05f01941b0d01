// The lane map of XMX with an m of 8. It is from the specification of cl_intel_subgroup_matrix_multiply_accumulate.

#include "arch/lane_maps/place.cl"

#define ROW_SLOTS (MMA_K / WAVE_SIZE)

INLINE LanePlace place_of_a(int m, int k) { return place(k / ROW_SLOTS, m * ROW_SLOTS + k % ROW_SLOTS); }
INLINE LanePlace place_of_b(int k, int n) { return place(n, k); }
INLINE LanePlace place_of_d(int m, int n) { return place(n, m); }
