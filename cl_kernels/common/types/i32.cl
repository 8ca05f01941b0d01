// i32, the exact sum of i8 products.

#include "common/basics.cl"

typedef int side_t;
typedef uint side_bits1;
typedef uint2 side_bits2;
typedef uint4 side_bits4;
typedef uint8 side_bits8;
typedef uint16 side_bits16;

INLINE int side_to_sum(side_t value) { return value; }
INLINE side_t side_from_float(float value) { return convert_int_sat_rte(value); }
