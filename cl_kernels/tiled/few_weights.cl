// What the matrix units under gradient_kernel.cl share. They are for few input channels, and their product is
//
//   dw[k, term] = sum over pixels of dy[k, pixel] * x[pixel + term],    term = (tap y, tap x, c).
//
// The staged input has its channels side by side, and each lane picks its terms from there, so no term is padding.
// A wave holds TILE_COLUMNS x (MMA_N * TERM_TILES) sums. TERM_WARPS waves share the terms, and the others the pixels.
//
// @param TERM_WARPS    waves that share the terms
// @param TERM_TILES    blocks of MMA_N terms of a wave
// @param TOTALS_PITCH  from one filter's totals to the next's, in local memory
// @param STEP_UNROLL   steps of 16 pixels that are unrolled together

#include "arch/mma.cl"
#include "tiled/gradient_tiles.cl"

#define COLUMN_TILES (TILE_COLUMNS / MMA_M)
#define SUMS (LANE_SUMS * COLUMN_TILES * TERM_TILES)

#define OPEN_ASIDE(aside) float aside[SUMS] = {0}  // in registers
#define PIXEL_WARPS (GROUP_SIZE / WAVE_SIZE / TERM_WARPS)
#define PIXEL_PITCH (ROW_STEP_W * TILE_CHANNELS)  // from one pixel's inputs to the next's

INLINE int first_term_of_warp(void) { return wave_index() % TERM_WARPS * MMA_N * TERM_TILES; }

// The weight that a term stands for. Terms beyond the last have y >= TAPS_H.
INLINE Weight weight_of(int term) {
  Weight weight = {0};
  weight.c = take_lane(&term, TILE_CHANNELS);
  weight.x = take_lane(&term, TAPS_W);
  weight.y = term;
  return weight;
}

INLINE int input_offset(int term) {
  const Weight weight = weight_of(term);
  return weight.y < TAPS_H
             ? weight.y * TERM_STEP_H * X_ROW_PITCH + X_SKEW + weight.x * TERM_STEP_W * TILE_CHANNELS + weight.c
             : 0;
}

// `totals` are those of some `filters`, as [k][term].
INLINE void store_totals(Output output, const local float* totals, int filters, Weight block, const Sizes sizes) {
  const int terms = TAPS_H * TAPS_W * TILE_CHANNELS;
#pragma unroll 4
  for (int index = get_local_id(0); index < filters * terms; index += GROUP_SIZE) {
    int k = index;
    const int term = take_lane(&k, terms);
    Weight weight = weight_of(term);
    weight.k = k;
    store_weight(output, block, weight, totals[k * TOTALS_PITCH + term], sizes);
  }
}
