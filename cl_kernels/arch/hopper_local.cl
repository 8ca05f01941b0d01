// Hopper's accesses of local memory by 32-bit address.

#include "common/basics.cl"

// Where a byte of a tile lies behind the swizzle that rows of 32, 64 and 128 bytes have.
INLINE uint swizzled(uint offset, uint row_bytes) {
  return 128 % row_bytes == 0 ? offset ^ (offset >> 3 & (row_bytes - 16)) : offset;
}

// The same address. The compiler can work nothing out from it ahead of this line, to keep in registers or to spill.
INLINE uint from_here_on(uint address) {
  asm volatile("" : "+r"(address));
  return address;
}

INLINE uint load_word(uint from) {
  uint word;
  asm volatile("ld.shared.b32 %0, [%1];" : "=r"(word) : "r"(from) : "memory");
  return word;
}

INLINE void store_word(uint word, uint to) { asm volatile("st.shared.b32 [%0], %1;" ::"r"(to), "r"(word) : "memory"); }

INLINE uint2 load_two_words(uint from) {
  uint first, second;
  asm volatile("ld.shared.v2.b32 {%0, %1}, [%2];" : "=r"(first), "=r"(second) : "r"(from) : "memory");
  return (uint2)(first, second);
}

INLINE void store_two_words(uint2 words, uint to) {
  asm volatile("st.shared.v2.b32 [%0], {%1, %2};" ::"r"(to), "r"(words.x), "r"(words.y) : "memory");
}

// These two take no branch, so the accesses of several vectors overlap.
INLINE uint4 load_vector_if(uint wanted, uint from) {
  uint words[4];
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %4, 0; @p ld.shared.v4.b32 {%0, %1, %2, %3}, [%5]; }"
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
               : "r"(wanted), "r"(from)
               : "memory");
  return (uint4)(words[0], words[1], words[2], words[3]);
}

INLINE void store_vector_if(uint wanted, uint4 words, uint to) {
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %4, 0; @p st.shared.v4.b32 [%5], {%0, %1, %2, %3}; }" ::"r"(words.x),
               "r"(words.y), "r"(words.z), "r"(words.w), "r"(wanted), "r"(to)
               : "memory");
}

#define STMATRIX(modifier)                                                                                \
  asm volatile("stmatrix.sync.aligned.m8n8.x4" modifier ".shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(row), \
               "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3]))

// The reverse of load_matrices().
INLINE void store_matrices(const uint words[4], uint row, bool transposed) {
  if (transposed) STMATRIX(".trans");
  if (!transposed) STMATRIX("");
}
