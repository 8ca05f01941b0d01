// A part's step with plain multiply-adds, four terms at a time.

#include "chain/part.cl"

typedef struct {
  int a, b[2], eight_lines;
} Reader;

INLINE Reader open_reader(Layout layout, int a, int b) {
  const int line = layout.line_bytes;
  const Reader reader = {swizzled(layout, a + sum_m(0) * line),
                         {swizzled(layout, b + sum_n(0) * line), swizzled(layout, b + sum_n(1) * line)},
                         8 * line};
  return reader;
}

INLINE float4 staged_quad(const local char* first) {
  const OperandQuad quad = {*(const local BITS(operand, 4)*)first};
  return widen(quad);
}

INLINE void multiply_step(Wave wave, Sums sums, const local char* stage, Reader reader, int byte) {
  UNROLL for (int term = 0; term < STEP_TERMS; term += 4) {
    const int at = byte + term * sizeof(operand_t);
    float4 rows[ITEM_M];
    UNROLL for (int i = 0; i < ITEM_M; ++i) rows[i] = staged_quad(stage + (reader.a ^ at) + i * reader.eight_lines);
    UNROLL for (int j = 0; j < ITEM_N; ++j) {
      const float4 column = staged_quad(stage + (reader.b[j % 2] ^ at) + j / 2 * reader.eight_lines);
      UNROLL for (int i = 0; i < ITEM_M; ++i) {
        sums[i][j] += rows[i].x * column.x;
        sums[i][j] += rows[i].y * column.y;
        sums[i][j] += rows[i].z * column.z;
        sums[i][j] += rows[i].w * column.w;
      }
    }
  }
}
