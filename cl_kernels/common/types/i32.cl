// i32, the exact sum of i8 products.

typedef int element_t;
typedef uint element_bits1;
typedef uint2 element_bits2;
typedef uint4 element_bits4;
typedef uint8 element_bits8;
typedef uint16 element_bits16;

INLINE int element_to_sum(element_t value) { return value; }
INLINE element_t element_from_float(float value) { return convert_int_sat_rte(value); }
