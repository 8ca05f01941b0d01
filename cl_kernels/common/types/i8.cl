// i8, which is summed exactly in i32, and saturates as a result.

#include "common/pack.cl"

typedef char side_t;
DEFINE_BITS(side_bits, char, uchar, ushort, uint, uint2, uint4);

INLINE int side_to_sum(side_t value) { return value; }
INLINE side_t side_from_float(float value) { return convert_char_sat_rte(value); }
