// i8, which is summed exactly in i32, and saturates as a result.

typedef char element_t;
typedef uchar element_bits1;
typedef ushort element_bits2;
typedef uint element_bits4;
typedef uint2 element_bits8;
typedef uint4 element_bits16;

INLINE int element_to_sum(element_t value) { return value; }
INLINE element_t element_from_float(float value) { return convert_char_sat_rte(value); }
