// A part's step on NVIDIA's tensor cores.
//
// @param IS_TF32  whether the operands are f32, which are rounded as they are loaded

#include "arch/nvidia_ldmatrix.cl"
#include "chain/part.cl"
#include "matrix/row_pairs.cl"

#if IS_TF32
#include "arch/nvidia_tf32.cl"
#endif

INLINE void load_fragment(Wave wave, uint words[4], const local char* line) {
  load_matrices(wave, words, line, false);
#if IS_TF32
  UNROLL for (int i = 0; i < 4; ++i) words[i] = round_to_tf32(words[i]);
#endif
}

typedef struct {
  int a, b, fragment_bytes;
} Reader;

// A's quarters come lines first, and B's terms first, as the instruction takes them.
INLINE Reader open_reader(Layout layout, int a, int b) {
  const int own = lane(), line = layout.line_bytes;
  const Reader reader = {swizzled(layout, a + own % 16 * line + own / 16 * 16),
                         swizzled(layout, b + (own / 16 * 8 + own % 8) * line + own / 8 % 2 * 16), 16 * line};
  return reader;
}

INLINE void multiply_step(Wave wave, Sums sums, const local char* stage, Reader reader, int byte) {
  uint a_words[2][4], b_words[2][4];
  UNROLL for (int i = 0; i < 2; ++i) {
    load_fragment(wave, a_words[i], stage + (reader.a ^ byte) + i * reader.fragment_bytes);
    load_fragment(wave, b_words[i], stage + (reader.b ^ byte) + i * reader.fragment_bytes);
  }
  UNROLL for (int j = 0; j < ITEM_N; j += 2) {
    UNROLL for (int i = 0; i < ITEM_M; i += 2) {
      multiply_rows(wave, &sums[i][j], &sums[i + 1][j], a_words[i / 2], b_words[j / 4] + j % 4);
    }
  }
}
