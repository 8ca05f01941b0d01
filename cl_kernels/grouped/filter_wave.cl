// The unit of mma_filter.cl for AMD's and Intel's instructions. For each tap of WAVE_ROWS rows of the filter, a wave
// sums
//
//   dw[MMA_M result channels, MMA_N source channels] += dy[result channels, 4 x 4 terms] * x[terms, source channels]
//
// where the terms are 4 pixels of the tile's 4 images. Groups that are narrower than the instruction share it as a set.
// Products that join two groups land in sums that are never stored.
//
// @param SET_GROUPS  groups that share an instruction
// @param WAVE_ROWS   rows of the filter of a wave

#include "grouped/mma.cl"
#include "matrix/wave_bundles.cl"

#define SET_SOURCES (SET_GROUPS * GROUP_SOURCES)
#define SET_RESULTS (SET_GROUPS * GROUP_RESULTS)

typedef struct {
  float at[WAVE_ROWS][TAPS_W][LANE_SUMS];
} Sums;

// Where a wave starts. Its group counts within the tile, and its channels within the set.
typedef struct {
  int group, source, result, filter_row;
} Share;

INLINE Share share_of_wave(void) {
  index_t rest = wave_index();
  Share share;
  share.source = take_digit(&rest, CEIL_DIV(SET_SOURCES, MMA_N)) * MMA_N;
  share.result = take_digit(&rest, CEIL_DIV(SET_RESULTS, MMA_M)) * MMA_M;
  share.group = take_digit(&rest, TILE_GROUPS / SET_GROUPS) * SET_GROUPS;
  share.filter_row = WAVE_ROWS == TAPS_H ? 0 : rest * WAVE_ROWS;
  return share;
}

// `source` is the lane's channel at the first tap of a row of the filter.
INLINE void add_step(Wave wave, float sums[TAPS_W][LANE_SUMS], const local staged_t* source, const local staged_t* dy,
                     int column, int pixels) {
  const MmaA results =
      read_a_bundles(dy + column * RESULT_PIXEL_PITCH * 8, RESULT_PIXEL_PITCH * 8, RESULT_IMAGE_PITCH * 8);
  UNROLL for (int tap = 0; tap < TAPS_W; ++tap) {
    const local staged_t* first = source + SLOT_W(column, tap) * SOURCE_PIXEL_PITCH * 8;
    add_product(wave, sums[tap], results, read_b_bundles(first, ROW_STEP_W * SOURCE_PIXEL_PITCH * 8, pixels));
  }
}

// Only the pixels that dy has are visited, so only the last step of a row can need masks.
INLINE void add_tile(Wave wave, Sums* totals, const local uint4* staged, const local uint4* zeros, Corner corner,
                     const Sizes sizes) {
  const Share share = share_of_wave();
  const int source_channel = share.group * GROUP_SOURCES + min(share.source + own_column(), SET_SOURCES - 1);
  const int rows = min(RESULT_EXTENTS.y - corner.row, (index_t)RESULT_ROWS);
  const int columns = min(RESULT_EXTENTS.x - corner.column, (index_t)RESULT_WIDTH);
  const int rest = (uint)columns % STEP_PIXELS;
  UNROLL for (int filter_row = 0; filter_row < WAVE_ROWS; ++filter_row) {
    float sums[TAPS_W][LANE_SUMS] __attribute__((aligned(32))) = {0};
    NO_UNROLL for (int row = 0; row < rows; ++row) {
      const local staged_t* source =
          (const local staged_t*)(staged + SLOT_H(row, share.filter_row + filter_row) * SOURCE_ROW_PITCH) +
          source_channel * SOURCE_BUNDLE;
      const local staged_t* dy = (const local staged_t*)(staged + SOURCE_STAGE_CHUNKS + row * RESULT_ROW_PITCH) +
                                 (share.group * GROUP_RESULTS + share.result) * RESULT_BUNDLE;
      NO_UNROLL for (int column = 0; column < columns - rest; column += STEP_PIXELS) {
        add_step(wave, sums, source, dy, column, STEP_PIXELS);
      }
      if (rest > 0) add_step(wave, sums, source, dy, columns - rest, rest);
    }
    UNROLL for (int i = 0; i < TAPS_W * LANE_SUMS; ++i) {
      totals->at[filter_row][i / LANE_SUMS][i % LANE_SUMS] += sums[i / LANE_SUMS][i % LANE_SUMS];
    }
  }
}

INLINE void store_filter(Output output, const Sums* totals, const Sizes sizes) {
  const Share share = share_of_wave();
  const int source = share.source + own_column();
  UNROLL for (int i = 0; i < LANE_SUMS; ++i) {
    const int result = share.result + first_sum_row() + i;
    const index_t channel = (first_group(sizes) + share.group) * GROUP_RESULTS + result;
    if (result / GROUP_RESULTS != source / GROUP_SOURCES || result >= SET_RESULTS || channel >= RESULT_CHANNELS)
      continue;
    const index_t first =
        own_split(sizes) * SPLIT_PITCH + filter_offset_of(channel, source % GROUP_SOURCES, share.filter_row * TAPS_W);
    UNROLL for (int tap = 0; tap < WAVE_ROWS * TAPS_W; ++tap) {
      store_result(output, load_channel(output, 0), first + filter_offset_of(0, 0, tap), 0,
                   totals->at[tap / TAPS_W][tap % TAPS_W][i]);
    }
  }
}
