// The unit of mma_results.cl for NVIDIA's tensor cores. A warp keeps the whole filter of 16 result channels in
// registers, as two blocks of 8 columns, and multiplies 16 cells at a time, tap by tap.
//
// Where both blocks lie in one group, one load brings 16 of its source channels; otherwise 8 for each block. Groups of
// 4 share a block in pairs. Each is multiplied with the other's sources masked, so that no NaN crosses over.

#include "arch/nvidia_ldmatrix.cl"
#include "arch/nvidia_shuffle.cl"
#include "grouped/mma_weights.cl"
#include "matrix/row_pairs.cl"

#define STEPS CEIL_DIV(GROUP_SOURCES, MMA_K)
#define PAIRED (GROUP_SOURCES == 4)
#define CHANNEL_WARPS (TILE_GROUPS * GROUP_RESULTS / 16)
#define CELL_WARPS (GROUP_SIZE / 32 / CHANNEL_WARPS)
#define LANE_CHANNELS 4

typedef struct {
  uint at[2][TAPS][STEPS * MMA_K / 8];  // by block, tap, and chunk of the group's sources
} Weights;

// Within the tile.
INLINE int first_channel_of_warp(void) { return wave_index() % CHANNEL_WARPS * 16; }

INLINE void load_weights(Weights* weights, const global operand_t* filter, const Sizes sizes) {
  UNROLL for (int block = 0; block < 2; ++block) {
    const index_t result = first_group(sizes) * GROUP_RESULTS + first_channel_of_warp() + block * 8 + lane() / 4;
    const bool exists = result < RESULT_CHANNELS && (!PAIRED || lane() / 16 == lane() % 4 / 2);
    const global operand_t* first = filter + filter_offset_of(result, lane() % 4 * 2 % GROUP_SOURCES, 0);
    UNROLL for (int tap = 0; tap < TAPS; ++tap) {
      UNROLL for (int chunk = 0; chunk < STEPS * MMA_K / 8; ++chunk) {
        weights->at[block][tap][chunk] =
            exists ? load_weight_pair(first + filter_offset_of(0, chunk * 8, filter_tap(tap))) : 0;
      }
    }
  }
}

// The chunk of a pixel at which the lane points. Lanes 16 to 31 bring the later terms, or the second block's.
INLINE int chunk_of_lane(void) {
  const int half_warp = lane() / 16, result = first_channel_of_warp() + (MMA_K == 16 ? 0 : half_warp * 8);
  return result / GROUP_RESULTS * GROUP_SOURCES / 8 + (MMA_K == 16 ? half_warp : 0);
}

INLINE void sum_cells(Wave wave, float sums[2][4], const local uint4* cell, const Weights* weights, int phase_h,
                      int phase_w) {
  const bool is_second = lane() % 4 / 2;  // of a pair of groups
  float parts[2][PAIRED ? 2 : 1][4] = {0};
  UNROLL for (int index = 0; index < TAPS * STEPS; ++index) {
    const int tap = index / STEPS, chunk = index % STEPS * MMA_K / 8;
    if (!MEETS_H(phase_h, tap / TAPS_W) || !MEETS_W(phase_w, tap % TAPS_W)) continue;
    uint words[4];
    load_matrices(wave, words, cell + source_of_tap(phase_h, phase_w, tap) + chunk, false);
    UNROLL for (int part = 0; part <= PAIRED; ++part) {
      uint masked[4];
      UNROLL for (int i = 0; i < 4; ++i) masked[i] = !PAIRED || is_second == part ? words[i] : 0;
      multiply_words(wave, parts[0][part], masked, &weights->at[0][tap][chunk]);
      multiply_words(wave, parts[1][part], masked + (MMA_K == 16 ? 0 : 2), &weights->at[1][tap][chunk]);
    }
  }
  UNROLL for (int i = 0; i < 8; ++i) sums[i / 4][i % 4] =
      is_second ? parts[i / 4][PAIRED][i % 4] : parts[i / 4][0][i % 4];
}

// Neighbouring lanes trade sums, so that each stores 4 channels and each cell gets whole sectors of memory.
INLINE index_t stored_channel(const Sizes sizes) {
  return first_group(sizes) * GROUP_RESULTS + first_channel_of_warp() + lane() % 2 * 8 + lane() % 4 / 2 * 4;
}

INLINE void store_cells(Wave wave, Output output, const Channel* channels, float sums[2][4], Corner corner,
                        uint first_cell, const Sizes sizes) {
  const bool is_odd = lane() % 2;
  float traded[4];
  UNROLL for (int i = 0; i < 4; ++i) traded[i] = is_odd ? sums[0][i] : sums[1][i];
  swap_with_neighbour(wave, traded);
  UNROLL for (int lower = 0; lower < 2; ++lower) {
    float pack[4];
    UNROLL for (int i = 0; i < 2; ++i) {
      pack[i] = is_odd ? traded[2 * lower + i] : sums[0][2 * lower + i];
      pack[i + 2] = is_odd ? sums[1][2 * lower + i] : traded[2 * lower + i];
    }
    const uint cell = first_cell + lower * 8 + lane() / 4;
    const Pixel pixel = first_result_of(cell);
    const index_t image = corner.image + (IMAGES == 1 ? 0 : pixel.image), channel = stored_channel(sizes);
    const index_t row = corner.row + pixel.row, column = corner.column + pixel.column;
    if (cell < CELLS && channel < RESULT_CHANNELS && result_has(corner, pixel, sizes)) {
      store_results(output, channels, 1, RESULT_OFFSET(image, channel, row, column),
                    RESIDUAL_OFFSET(image, channel, row, column), pack);
    }
  }
}

INLINE void multiply_tile(Wave wave, Output output, const Channel* channels, const Weights* weights,
                          const local uint4* staged, Corner corner, const Sizes sizes) {
  NO_UNROLL for (int turn = 0; turn < CEIL_DIV(CELLS, 16 * CELL_WARPS); ++turn) {
    const uint first_cell = (turn * CELL_WARPS + wave_index() / CHANNEL_WARPS) * 16;
    const local uint4* cell = staged + source_of_cell(min(first_cell + lane() % 16, (uint)CELLS - 1)) + chunk_of_lane();
    UNROLL for (int phase = 0; phase < PERIOD_H * PERIOD_W; ++phase) {
      const Corner phase_corner = {corner.image, 0, corner.row + phase / PERIOD_W, corner.column + phase % PERIOD_W};
      float sums[2][4];
      sum_cells(wave, sums, cell, weights, phase / PERIOD_W, phase % PERIOD_W);
      store_cells(wave, output, channels, sums, phase_corner, first_cell, sizes);
    }
  }
}
