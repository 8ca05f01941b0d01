// A part's step with plain multiply-adds, four terms at a time.

#include "chain/part.cl"

INLINE int a_offset(int pitch_bytes) { return sum_m(0) * pitch_bytes; }
INLINE int b_offset(int pitch_bytes) { return sum_n(0) * pitch_bytes; }

INLINE float4 staged_quad(const local operand_t* first) {
  const OperandQuad quad = {*(const local BITS(operand, 4)*)first};
  return widen(quad);
}

INLINE void multiply_step(Wave wave, Sums sums, const local char* a, const local char* b, int pitch_bytes) {
  UNROLL for (int term = 0; term < STEP_TERMS; term += 4) {
    float4 rows[ITEM_M];
    UNROLL for (int i = 0; i < ITEM_M; ++i) {
      rows[i] = staged_quad((const local operand_t*)(a + i * 8 * pitch_bytes) + term);
    }
    UNROLL for (int j = 0; j < ITEM_N; ++j) {
      const float4 column = staged_quad((const local operand_t*)(b + (j / 2 * 8 + j % 2) * pitch_bytes) + term);
      UNROLL for (int i = 0; i < ITEM_M; ++i) {
        sums[i][j] += rows[i].x * column.x;
        sums[i][j] += rows[i].y * column.y;
        sums[i][j] += rows[i].z * column.z;
        sums[i][j] += rows[i].w * column.w;
      }
    }
  }
}
