// i8, which is summed exactly in i32, and saturates as a result.

typedef char element_t;
typedef uchar element_bits1;
typedef WORDS_OR_ELEMENTS(ushort, char2) element_bits2;
typedef WORDS_OR_ELEMENTS(uint, char4) element_bits4;
typedef WORDS_OR_ELEMENTS(uint2, char8) element_bits8;
typedef WORDS_OR_ELEMENTS(uint4, char16) element_bits16;

INLINE int element_to_sum(element_t value) { return value; }
INLINE element_t element_from_float(float value) { return convert_char_sat_rte(value); }
