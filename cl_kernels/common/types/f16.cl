// f16 as bits, so that devices without cl_khr_fp16 can hold it.

typedef ushort element_t;
typedef ushort element_bits1;
typedef WORDS_OR_ELEMENTS(uint, ushort2) element_bits2;
typedef WORDS_OR_ELEMENTS(uint2, ushort4) element_bits4;
typedef WORDS_OR_ELEMENTS(uint4, ushort8) element_bits8;
typedef WORDS_OR_ELEMENTS(uint8, ushort16) element_bits16;

INLINE float element_to_sum(element_t value) { return vload_half(0, (const half*)&value); }

INLINE element_t element_from_float(float value) {
  element_t bits;
  vstore_half_rte(value, 0, (half*)&bits);
  return bits;
}
