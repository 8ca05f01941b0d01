// Rounds an f32 to tf32 for NVIDIA's tensor cores. They would cut it off after 10 bits of mantissa, which doubles the
// error.
//
// @param TF32_TIES_TO_EVEN  whether the card rounds ties to even, and not away from zero

#include "arch/wave.cl"

INLINE uint round_to_tf32(uint word) {
#if IS_EMULATED
  return isnan(as_float(word)) ? 0x7fffe000 : (word + 0x1000) & 0xffffe000;
#else
  uint rounded;
#if TF32_TIES_TO_EVEN
  asm("cvt.rn.tf32.f32 %0, %1;" : "=r"(rounded) : "f"(as_float(word)));
#else
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(rounded) : "f"(as_float(word)));
#endif
  return rounded;
#endif
}
