// The lane map of XMX with 8 rows, from the specification of cl_intel_subgroup_matrix_multiply_accumulate.

#define TWIN_M 8
#define TWIN_N TWIN_LANES
#define TWIN_K (32 / (int)sizeof(staged_t))
#define ROW_SLOTS (TWIN_K / TWIN_LANES)

INLINE Place place_of_a(int m, int k) { return place(k / ROW_SLOTS, m * ROW_SLOTS + k % ROW_SLOTS); }
INLINE Place place_of_b(int k, int n) { return place(n, k); }
INLINE Place place_of_d(int m, int n) { return place(n, m); }
