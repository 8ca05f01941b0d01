// A wave's part of a tile: 32 x 32 sums, over its share of the terms. A unit's file has
//
//   Reader, open_reader(layout, a, b)                where a lane reads, from the corners of the part's lines in a
//   stage multiply_step(wave, sums, stage, reader, byte)   for STEP_BYTES of terms, from `byte` of each line on

#include "chain/tile.cl"

#define PART 32
#define ITEM_M 4
#define ITEM_N 8

typedef float Sums[ITEM_M][ITEM_N];

// Where a lane's sums lie in the part. This is the order of NVIDIA's tensor cores.
INLINE int sum_m(int i) { return i * 8 + (int)lane() / 4; }
INLINE int sum_n(int j) { return j / 2 * 8 + (int)lane() % 4 * 2 + j % 2; }

typedef struct {
  int m, n, share;
  int is_idle;                // the tile has no work for this wave
  int first_sum, sums_pitch;  // the lane's, in local memory
} Part;

INLINE Part find_part(const local Piece* piece, Tile tile) {
  const int wave = wave_index(), share = wave >> (piece->m_bits + piece->n_bits);
  Part part;
  part.m = (wave & ((1 << piece->m_bits) - 1)) * PART;
  part.n = (wave >> piece->m_bits & ((1 << piece->n_bits) - 1)) * PART;
  part.share = share & (piece->shares - 1);
  part.is_idle = piece->is_direct || share != part.share || part.m >= tile.rows || part.n >= tile.columns;
  part.sums_pitch = piece->sums_pitch;
  part.first_sum = (part.share * piece->tile_m + part.m + sum_m(0)) * part.sums_pitch + part.n + sum_n(0);
  return part;
}

INLINE void leave_sums(local Bench* bench, Part part, Sums sums) {
  UNROLL for (int i = 0; i < ITEM_M; ++i) {
    local float* row = sums_of(bench) + part.first_sum + i * 8 * part.sums_pitch;
    UNROLL for (int j = 0; j < ITEM_N; j += 2) * (local float2*)(row + j * 4) = (float2)(sums[i][j], sums[i][j + 1]);
  }
}
