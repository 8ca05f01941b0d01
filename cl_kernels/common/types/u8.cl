// u8 as a result, which saturates. For operands, see common/quantised.cl.

#include "arch/quick_math.cl"
#include "common/pack.cl"

typedef uchar side_t;
typedef WORDS_OR_ELEMENTS(uchar, uchar) side_bits1;
typedef WORDS_OR_ELEMENTS(ushort, uchar2) side_bits2;
typedef WORDS_OR_ELEMENTS(uint, uchar4) side_bits4;
typedef WORDS_OR_ELEMENTS(uint2, uchar8) side_bits8;
typedef WORDS_OR_ELEMENTS(uint4, uchar16) side_bits16;

INLINE int side_to_sum(side_t value) { return value; }

INLINE side_t side_from_float(float value) { return quick_byte(value); }
