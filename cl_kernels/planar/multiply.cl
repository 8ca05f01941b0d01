// Slides a part of the factor over a work-item's patch, block by block.
//
// @param HAS_RAGGED_BLOCKS  whether the terms may end within a block
// @param LONGEST_BLOCKS     blocks after which the sums are set aside, or 0

#include "common/long_sum.cl"
#include "planar/layout.cl"

#define PATCH (PATCH_H * PATCH_W)
#define BLOCKS_H (PART_H / BLOCK_H)
#define BLOCKS_W (PART_W / BLOCK_W)
#define BLOCK_VECTORS VECTORS_OF(BLOCK_W)
#define LINE_VECTORS VECTORS_OF(PATCH_W + BLOCK_W - 1)

typedef struct {
  float running[PATCH], aside[PATCH];
  int blocks;  // since they were last set aside
} Sums;

INLINE void multiply_line(float sums[PATCH], int row, const float* values, int term, float factor) {
  UNROLL for (int i = 0; i < PATCH_W; ++i) sums[row * PATCH_W + i] += values[i + term] * factor;
}

// Each line of the window is read once, for all rows that meet it.
INLINE void multiply_block(float sums[PATCH], const local float4* window, const local float4* factor) {
  float factors[BLOCK_H][4 * BLOCK_VECTORS];
  UNROLL for (int line = 0; line < PATCH_H + BLOCK_H - 1; ++line) {
    if (line < BLOCK_H) read_line(factors[line], factor + line * FACTOR_VECTORS, BLOCK_VECTORS);
    float values[4 * LINE_VECTORS];
    read_line(values, window + line * WINDOW_VECTORS, LINE_VECTORS);
    UNROLL for (int row = 0; row < PATCH_H; ++row) {
      if (row > line || line - row >= BLOCK_H) continue;
      UNROLL for (int term = 0; term < BLOCK_W; ++term)
          multiply_line(sums, row, values, term, factors[line - row][term]);
    }
  }
}

// Takes a vector of terms at a time. Those beyond the last are left out and not made zero, which would spread a NaN.
INLINE void multiply_ragged_block(float sums[PATCH], const local float4* window, const local float4* factor,
                                  int terms_h, int terms_w) {
  NO_UNROLL for (int line = 0; line < terms_h; ++line) {
    NO_UNROLL for (int vector = 0; 4 * vector < terms_w; ++vector) {
      float factors[4], values[PATCH_H][4 * VECTORS_OF(PATCH_W + 3)];
      read_line(factors, factor + line * FACTOR_VECTORS + vector, 1);
      UNROLL for (int row = 0; row < PATCH_H; ++row) {
        read_line(values[row], window + (line + row) * WINDOW_VECTORS + vector, VECTORS_OF(PATCH_W + 3));
      }
      UNROLL for (int term = 0; term < 4; ++term) {
        if (4 * vector + term >= terms_w) continue;
        UNROLL for (int row = 0; row < PATCH_H; ++row) multiply_line(sums, row, values[row], term, factors[term]);
      }
    }
  }
}

// `patch` is the (w, h, d) of the work-item's first row in the tile, and its slice.
INLINE void multiply_part(Sums* sums, const local float4* staged, int4 patch, index4 terms) {
  NO_UNROLL for (int block = patch.w; block < BLOCKS_W * BLOCKS_H * PART_D; block += SLICES) {
    const int4 first = place_in_box(block, BLOCKS_W, BLOCKS_H, PART_D) * (int4)(BLOCK_W, BLOCK_H, 1, 0);
    const index4 left = terms - as_index(first);
    if (left.x <= 0 || left.y <= 0 || left.z <= 0) continue;

    const int4 slot = patch + first;
    const local float4* window = staged + slot.z * WINDOW_PITCH + slot.y * WINDOW_VECTORS + (uint)slot.x / 4;
    const local float4* factor =
        staged + FACTOR_START + first.z * FACTOR_PITCH + first.y * FACTOR_VECTORS + (uint)first.x / 4;
    if (!HAS_RAGGED_BLOCKS || (left.x >= BLOCK_W && left.y >= BLOCK_H)) {
      multiply_block(sums->running, window, factor);
    } else {
      multiply_ragged_block(sums->running, window, factor, min(left.y, (index_t)BLOCK_H),
                            min(left.x, (index_t)BLOCK_W));
    }
    if (LONGEST_BLOCKS > 0 && ++sums->blocks == LONGEST_BLOCKS) {
      UNROLL for (int i = 0; i < PATCH; ++i) SET_ASIDE(sums->aside[i], sums->running[i]);
      sums->blocks = 0;
    }
  }
}
