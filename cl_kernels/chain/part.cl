// A wave's part of a tile: 32 x 32 sums, over its share of the terms. Both operands are staged in lines of terms, a
// pitch apart. A unit's file has
//
//   multiply_step(wave, sums, a, b, pitch_bytes)   for STEP_BYTES of terms, from the corners of the part's lines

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
  bool is_idle;  // the tile has no work for this wave
} Part;

INLINE Part find_part(const local Piece* piece, Tile tile) {
  const int wave = wave_index(), share = wave >> (piece->m_bits + piece->n_bits);
  Part part;
  part.m = (wave & ((1 << piece->m_bits) - 1)) * PART;
  part.n = (wave >> piece->m_bits & ((1 << piece->n_bits) - 1)) * PART;
  part.share = share & (piece->shares - 1);
  part.is_idle = piece->is_direct || share != part.share || part.m >= tile.rows || part.n >= tile.columns;
  return part;
}

INLINE void leave_sums(local Bench* bench, const local Piece* piece, Tile tile, Part part, Sums sums) {
  const int pitch = piece->sums_pitch;
  local float* corner = sums_of(bench) + (part.share * piece->tile_m + part.m) * pitch + part.n;
  UNROLL for (int i = 0; i < ITEM_M; ++i) {
    if (part.m + sum_m(i) >= tile.rows) continue;
    UNROLL for (int j = 0; j < ITEM_N; j += 2) {
      *(local float2*)(corner + sum_m(i) * pitch + sum_n(j)) = (float2)(sums[i][j], sums[i][j + 1]);
    }
  }
}
