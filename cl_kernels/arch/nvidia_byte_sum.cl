// Adds the four bytes of a word to a sum, by NVIDIA's dot product with ones.

#include "arch/wave.cl"

INLINE int add_bytes(uint word, bool are_unsigned, int sum) {
#if IS_EMULATED
  const int4 bytes = are_unsigned ? convert_int4(as_uchar4(word)) : convert_int4(as_char4(word));
  sum += bytes.x + bytes.y + bytes.z + bytes.w;
#else
  if (are_unsigned) {
    asm("dp4a.u32.u32 %0, %1, 0x01010101, %0;" : "+r"(sum) : "r"(word));
  } else {
    asm("dp4a.s32.s32 %0, %1, 0x01010101, %0;" : "+r"(sum) : "r"(word));
  }
#endif
  return sum;
}
