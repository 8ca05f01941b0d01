// The lane map of the 16 x 16 MFMA instructions, from AMD's Matrix Instruction Calculator.

#define LANE_SLOTS ((int)(sizeof(ROW_BITS) / sizeof(staged_t)))
#define TWIN_M 16
#define TWIN_N 16
#define TWIN_K (4 * LANE_SLOTS)

INLINE Place place_of_a(int m, int k) { return place(k / LANE_SLOTS * 16 + m, k % LANE_SLOTS); }
INLINE Place place_of_b(int k, int n) { return place(k / LANE_SLOTS * 16 + n, k % LANE_SLOTS); }
INLINE Place place_of_d(int m, int n) { return place(m / 4 * 16 + n, m % 4); }
