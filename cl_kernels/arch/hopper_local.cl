// Hopper's accesses of local memory by 32-bit address.

#include "common/basics.cl"

INLINE uint load_word(uint from) {
  uint word;
  asm volatile("ld.shared.b32 %0, [%1];" : "=r"(word) : "r"(from) : "memory");
  return word;
}

INLINE void store_word(uint word, uint to) { asm volatile("st.shared.b32 [%0], %1;" ::"r"(to), "r"(word) : "memory"); }

// The reverse of load_matrices(), transposed.
INLINE void store_matrices(const uint words[4], uint row) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(row), "r"(words[0]),
               "r"(words[1]), "r"(words[2]), "r"(words[3]));
}
