// Takes the zero points out of a tile's sums. The unit multiplies the bytes as they are staged, so over n terms
//
//   sum of (a - a_zero) * (b - b_zero) = sum of a * b - a_zero * sum of b - b_zero * (sum of a - n * a_zero)
//
// A gap is staged as a_zero, and a term past the end as 0. The sums of a and of b are those of the tile's lines: its
// rows and its columns. Work-items gather shares of them in the main loop, and add those up in local memory after it.
// All of this wraps, so a result is right whenever it fits.

#include "common/geometry.cl"
#include "common/quantised.cl"
#include "igemm/unit.cl"
#include "igemm/pipeline.cl"

#define OWN_COLUMNS CEIL_DIV(TILE_N, GROUP_SIZE)
#define COLUMNS_SHARE_ZERO (FACTOR_ZERO_STEP == 0)  // then it multiplies a row's sum just once

// The zero points of the staged bytes.
typedef struct {
  uint a, b[OWN_COLUMNS];
} TileZeros;

typedef struct {
  uint4 a_shares[A_SHARERS * TILE_M], b_shares[B_SHARERS * TILE_N];
  uint row_sums[TILE_M], column_terms[TILE_N], column_zeros[TILE_N];
} LineTable;

// Before any copy starts. The main loop hides the wait for the columns' zero points.
INLINE TileZeros open_zeros(Zeros zeros, Pipeline* line, Corner corner, const Sizes sizes) {
  TileZeros own;
  own.a = source_zero(zeros) - 128 * A_IS_FLIPPED;
  UNROLL for (int turn = 0; turn < OWN_COLUMNS; ++turn) {
    const index_t column = min(corner.column + (index_t)get_local_id(0) + turn * GROUP_SIZE, (index_t)(COLUMNS - 1));
    own.b[turn] = factor_zero(zeros, CHANNEL_OF(corner.group * COLUMNS + column)) - 128 * B_IS_FLIPPED;
  }
  line->a.gap = (uchar)source_zero(zeros) * 0x01010101u;
  line->b.gap = 0;
  UNROLL for (int i = 0; i < A_LINES; ++i) line->a.lines[i] = 0;
  UNROLL for (int i = 0; i < B_LINES; ++i) line->b.lines[i] = 0;
  return own;
}

INLINE uint line_sum(const local uint4* shares, int sharers, int lines) {
  uint4 sum = 0;
  UNROLL for (int sharer = 0; sharer < sharers; ++sharer) sum += shares[sharer * lines];
  return sum.x + sum.y + sum.z + sum.w;
}

// No copy may be on its way to the table's memory.
INLINE void remove_zeros(Sums sums, TileZeros zeros, const Pipeline* line, index_t terms, local LineTable* table) {
  if (!A_IS_SUMMED && !B_IS_SUMMED) return;
  barrier(CLK_LOCAL_MEM_FENCE);
#if UNIT_SUMS_LINES
  if (A_IS_SUMMED) post_rows(line->a.lines, (local int*)table->a_shares);
  if (B_IS_SUMMED) post_columns(line->b.lines, (local int*)table->b_shares);
#else
  for (int row = get_local_id(0); row < TILE_M; row += GROUP_SIZE) table->a_shares[row] = 0;
  for (int column = get_local_id(0); column < TILE_N; column += GROUP_SIZE) table->b_shares[column] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (A_IS_SUMMED) a_post_lines(&line->a, (local int*)table->a_shares);
  if (B_IS_SUMMED) b_post_lines(&line->b, (local int*)table->b_shares);
#endif
  barrier(CLK_LOCAL_MEM_FENCE);

  UNROLL for (int turn = 0; turn < CEIL_DIV(TILE_M, GROUP_SIZE); ++turn) {
    const uint row = get_local_id(0) + turn * GROUP_SIZE;
    if (!A_IS_SUMMED || (TILE_M % GROUP_SIZE != 0 && row >= TILE_M)) break;
    const uint sum = line_sum(table->a_shares + row, A_SHARERS, TILE_M) - (uint)terms * zeros.a;
    table->row_sums[row] = COLUMNS_SHARE_ZERO ? -zeros.b[0] * sum : sum;
  }
  UNROLL for (int turn = 0; turn < OWN_COLUMNS; ++turn) {
    const uint column = get_local_id(0) + turn * GROUP_SIZE;
    if (TILE_N % GROUP_SIZE != 0 && column >= TILE_N) break;
    if (A_IS_SUMMED && !COLUMNS_SHARE_ZERO) table->column_zeros[column] = -zeros.b[turn];
    if (B_IS_SUMMED) table->column_terms[column] = -zeros.a * line_sum(table->b_shares + column, B_SHARERS, TILE_N);
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  UNROLL for (int i = 0; i < ITEM_M; ++i) {
    UNROLL for (int j = 0; j < ITEM_N; ++j) {
      uint sum = SUM_AT(sums, i, j);
      if (A_IS_SUMMED) sum += (COLUMNS_SHARE_ZERO ? 1 : table->column_zeros[sum_n(j)]) * table->row_sums[sum_m(i)];
      if (B_IS_SUMMED) sum += table->column_terms[sum_n(j)];
      SUM_AT(sums, i, j) = as_int(sum);
    }
  }
}
