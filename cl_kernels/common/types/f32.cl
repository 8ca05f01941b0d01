// f32, which needs no conversion.

#include "common/pack.cl"

typedef float side_t;
DEFINE_BITS(side_bits, float, uint, uint2, uint4, uint8, uint16);

INLINE float side_to_sum(side_t value) { return value; }
INLINE side_t side_from_float(float value) { return value; }
