// f32, which needs no conversion.

#include "common/basics.cl"

typedef float side_t;
typedef uint side_bits1;
typedef uint2 side_bits2;
typedef uint4 side_bits4;
typedef uint8 side_bits8;
typedef uint16 side_bits16;

INLINE float side_to_sum(side_t value) { return value; }
INLINE side_t side_from_float(float value) { return value; }
