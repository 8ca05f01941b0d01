// Exponentials and quotients to within 4e-6, and roundings, in a few instructions where the card has them. A subnormal
// counts as zero.

#include "common/operands.cl"

#if HAS_NVIDIA_MATH
#define APPROXIMATE(name, value) asm(name ".approx.ftz.f32 %0, %0;" : "+f"(value))

INLINE float quick_exp(float value) {
  value *= M_LOG2E_F;
  APPROXIMATE("ex2", value);
  return value;
}

INLINE float quick_divide(float dividend, float divisor) {
  APPROXIMATE("rcp", divisor);
  return dividend * divisor;
}

// Near 0, where adding or taking away 1 would lose the small digits, these two use their series. Both ways are
// computed, since `?:` around an asm would become a branch.
INLINE float quick_expm1(float value) {
  const float series = value * (1.0f + value * (0.5f + value * (1.0f / 6 + value * (1.0f / 24))));
  return select(quick_exp(value) - 1.0f, series, fabs(value) < 0.0625f);
}

INLINE float quick_log1p(float value) {
  const float series = value * (1.0f - value * (0.5f - value * (1.0f / 3 - value * (0.25f - value * 0.2f))));
  float logarithm = 1.0f + value;
  APPROXIMATE("lg2", logarithm);
  return fabs(value) < 0.0625f ? series : logarithm * M_LN2_F;
}

// To the nearest even u8, saturating. A NaN becomes 0.
INLINE uchar quick_byte(float value) {
  uint byte;
  asm("cvt.rni.sat.u8.f32 %0, %1;" : "=r"(byte) : "f"(value));
  return byte;
}
#else
INLINE float quick_exp(float value) { return exp(value); }
INLINE float quick_divide(float dividend, float divisor) { return dividend / divisor; }
INLINE float quick_expm1(float value) { return expm1(value); }
INLINE float quick_log1p(float value) { return log1p(value); }

// Adding 2^23 rounds into the lowest bits, at a fraction of a conversion's cost.
INLINE uchar quick_byte(float value) { return as_uint(fmin(fmax(value, 0.0f), 255.0f) + 0x1p23f); }
#endif

#if HAS_NVIDIA_PAIRS
// Rounds two floats to the halves of a word. `type` is ".f16" or ".bf16", and may follow ".relu".
#define ROUND_PAIR(word, type, low, high) asm("cvt.rn" type "x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low))
#endif

#if HAS_NVIDIA_BYTE_PAIRS
// Moves `word` up by two bytes, and rounds a pair in below. Where the card can, its assembler makes one instruction of
// these three.
INLINE uint push_bytes(uint word, float low, float high, bool are_unsigned) {
  int2 pair;
  asm("cvt.rni.s32.f32 %0, %1;" : "=r"(pair.x) : "f"(low));
  asm("cvt.rni.s32.f32 %0, %1;" : "=r"(pair.y) : "f"(high));
  if (are_unsigned) {
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;" : "+r"(word) : "r"(pair.y), "r"(pair.x));
  } else {
    asm("cvt.pack.sat.s8.s32.b32 %0, %1, %2, %0;" : "+r"(word) : "r"(pair.y), "r"(pair.x));
  }
  return word;
}

// To the nearest even bytes, saturating.
INLINE uint round_to_bytes(const float four[4], bool are_unsigned) {
  return push_bytes(push_bytes(0, four[2], four[3], are_unsigned), four[0], four[1], are_unsigned);
}
#endif
