// Stands three bf16 values for an f32, so that three of their products nearly make up one in f32:
//
//   source   low   high  high
//   factor   high  low   high
//
// The small products come first, while the sum is small too. An infinity or a NaN stands only in the last place, so it
// meets no low part, whose sign may differ or which may be zero.

#include "common/basics.cl"

#define LARGEST_BF16 0x1.fep127f

// Each is the upper half of its word.
typedef struct {
  uint low, finite_high, high;
} Triple;

INLINE uint rounded_to_upper_half(float value) { return as_uint(value) + 0x8000; }

INLINE Triple triple_of(float value) {
  const bool is_finite = fabs(value) <= FLT_MAX;
  const float finite = is_finite ? value : 0.0f;
  const uint high = rounded_to_upper_half(clamp(finite, -LARGEST_BF16, LARGEST_BF16)) & 0xffff0000;
  const uint quiet = as_uint(value + value);  // a NaN now shows in its upper half
  const Triple triple = {rounded_to_upper_half(finite - as_float(high)), high, is_finite ? high : quiet};
  return triple;
}

INLINE uint2 upper_halves(const uint words[4]) {
  return (uint2)(words[0] >> 16 | words[1] & 0xffff0000, words[2] >> 16 | words[3] & 0xffff0000);
}
