// i32, the exact sum of i8 products.

#include "common/pack.cl"

typedef int side_t;
DEFINE_BITS(side_bits, int, uint, uint2, uint4, uint8, uint16);

INLINE int side_to_sum(side_t value) { return value; }
INLINE side_t side_from_float(float value) { return convert_int_sat_rte(value); }
