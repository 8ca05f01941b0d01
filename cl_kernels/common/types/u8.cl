// u8 as a result, which saturates. For operands, see common/quantised.cl.

#include "arch/quick_math.cl"
#include "common/pack.cl"

typedef uchar side_t;
DEFINE_BITS(side_bits, uchar, uchar, ushort, uint, uint2, uint4);

INLINE int side_to_sum(side_t value) { return value; }

INLINE side_t side_from_float(float value) { return quick_byte(value); }
