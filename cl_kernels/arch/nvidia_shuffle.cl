// NVIDIA's exchanges of registers within a wave, and of bytes within a lane.

#include "arch/wave.cl"

// Lanes 2j and 2j + 1 trade four values.
INLINE void swap_with_neighbour(Wave wave, float values[4]) {
#if IS_EMULATED
  const uint words[4] = {as_uint(values[0]), as_uint(values[1]), as_uint(values[2]), as_uint(values[3])};
  post(wave, words, 4, 0, 0);
  for (int i = 0; i < 4; ++i) values[i] = as_float(wave[(lane() ^ 1) * MAILBOX_WORDS + i]);
#else
  UNROLL for (int i = 0; i < 4; ++i) asm volatile("shfl.sync.bfly.b32 %0, %0, 1, 31, -1;" : "+f"(values[i]));
#endif
}

// Byte i is the one of the eight, low's first, that the i-th hexadecimal digit of `picks` numbers.
INLINE uint pick_bytes(uint low, uint high, uint picks) {
  uint word = 0;
#if IS_EMULATED
  for (int i = 0; i < 4; ++i) word |= (uint)(upsample(high, low) >> 8 * (picks >> 4 * i & 7) & 0xff) << 8 * i;
#else
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(word) : "r"(low), "r"(high), "r"(picks));
#endif
  return word;
}

// Lane 0's value, which tells the compiler that it is the same throughout the wave. Only Hopper's kernel uses this and
// the rest, so they have no emulation.
INLINE uint wave_uniform(uint value) {
  uint first;
  asm("shfl.sync.idx.b32 %0, %1, 0, 31, -1;" : "=r"(first) : "r"(value));
  return first;
}

INLINE uint word_from_lane(uint word, uint holder) {
  asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(word) : "r"(holder));
  return word;
}

// A bit for each lane that brings `true`.
INLINE uint lanes_with(bool value) {
  uint lanes;
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }"
               : "=r"(lanes)
               : "r"((uint)value));
  return lanes;
}
