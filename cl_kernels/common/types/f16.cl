// f16 as bits, so that devices without cl_khr_fp16 can hold it.

#include "common/pack.cl"

typedef ushort side_t;
DEFINE_BITS(side_bits, ushort, ushort, uint, uint2, uint4, uint8);

INLINE float side_to_sum(side_t value) { return vload_half(0, (const half*)&value); }

INLINE side_t side_from_float(float value) {
  side_t bits;
  vstore_half_rte(value, 0, (half*)&bits);
  return bits;
}
