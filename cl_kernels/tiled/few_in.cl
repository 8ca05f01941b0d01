// Tensor cores for a source with few channels, such as a network's stem.
//
// The source tile is staged with its channels side by side, so all that one filter row meets is a contiguous run, and
// the runs of all rows make up the reduction. A lane reads pairs of terms straight from there. Terms that only fill a
// run up are masked: a zero weight would still let a NaN through.
//
// A warp takes 16 pixels of each of WARP_H rows and all TILE_COLUMNS channels. A work-group keeps its filters, and
// takes every SHARES-th tile, while the next one is on its way.
//
// @param WARP_H           rows of a warp
// @param RUN              terms that stand for one row of the filter
// @param PIXEL_PITCH      from one staged pixel to the next
// @param SLOTS_W          slots that one pixel spans in width
// @param STEP_UNROLL      steps of 16 terms that are unrolled together
// @param CHANNEL_VECTORS  whether the result takes vectors of channels

#include "arch/nvidia_ldmatrix.cl"
#include "matrix/row_pairs.cl"
#include "tiled/stage.cl"  // @as patch_
#include "tiled/result.cl"
#include "tiled/resident_filters.cl"

#define LEAD (PATCH_SKEW % 2)  // the terms before a run's first tap, since it starts at a whole word
#define STEPS CEIL_DIV(FILTER_ROWS* RUN, 16)
#define STAGE_ELEMENTS (TAPS_D * PATCH_ELEMENTS)
#define WARPS_W (TILE_W / 16)
#define LANE_COLUMNS (TILE_COLUMNS / 4)

// A lane has two pixels in each row. They are neighbours where the result takes vectors of pixels.
#define PIXEL_VECTORS (!CHANNEL_VECTORS && RESULT_VECTOR == 2)
#define PIXELS_APART (PIXEL_VECTORS ? 1 : 8)

typedef float Sums[WARP_H][2][LANE_COLUMNS];

// The columns are shuffled so that, of each 32, a lane's sums are 8 neighbours.
INLINE int filter_place(int column, int channel, int row, int x) {
  const uint line = (uint)column / 32 * 32 + (uint)column % 8 / 2 * 8 + (uint)column % 32 / 8 * 2 + (uint)column % 2;
  return line * FILTER_PITCH + row * RUN + LEAD + (x * TERM_STEP_W + WINDOW_ORIGIN_W) * PIXEL_PITCH + channel;
}

INLINE int column_of_sum(int j) { return j / 8 * 32 + j % 8; }

INLINE uint term_mask(int term) {
  const int within_run = take_lane(&term, RUN) - LEAD, slot = within_run / PIXEL_PITCH;
  const bool is_tap = term < FILTER_ROWS && within_run >= 0 && slot < SLOTS_W && slot % TERM_STEP_W == 0;
  return is_tap && within_run % PIXEL_PITCH < TERM_CHANNELS ? 0xffff : 0;
}

// The offset of a pair of terms from a pixel's window, and its mask.
INLINE uint2 describe_pair(int term) {
  const int row = min(term / RUN, FILTER_ROWS - 1), y = row % TAPS_H * TERM_STEP_H + WINDOW_ORIGIN_H;
  return (uint2)(row / TAPS_H * PATCH_ELEMENTS + y * PATCH_ROW_PITCH + term % RUN, term_mask(term) | term_mask(term + 1)
                                                                                                         << 16);
}

// A stage has a patch for each depth tap.
INLINE void stage_tile(Copies* copies, local staged_t* stage, const global operand_t* source, index4 tile,
                       index_t group, const Sizes sizes) {
  NO_UNROLL for (int tap = 0; tap < TAPS_D; ++tap) {
    const Corner corner = source_corner(tile, group * TERM_CHANNELS, source_depth(tile, tap, sizes));
    patch_stage(copies, stage + tap * PATCH_ELEMENTS, source, corner, corner.z < 0 ? 0 : TERM_CHANNELS, sizes);
  }
}

INLINE void multiply(Wave wave, Sums sums, const local staged_t* window, const local staged_t* filters,
                     const local uint4* pairs) {
#pragma unroll STEP_UNROLL
  for (int step = 0; step < STEPS; ++step) {
    const uint4 pair = pairs[4 * step];
    uint pixels[WARP_H][4];
    UNROLL for (int i = 0; i < WARP_H * 4; ++i) {
      const int pixel = i / 4 * ADVANCE_H * PATCH_ROW_PITCH + i % 2 * PIXELS_APART * ADVANCE_W * PIXEL_PITCH;
      const uint2 term = i % 4 < 2 ? pair.xy : pair.zw;
      pixels[i / 4][i % 4] = *(const local uint*)(window + term.x + pixel) & term.y;
    }
    UNROLL for (int j = 0; j < LANE_COLUMNS; j += 4) {
      uint weights[4];
      load_matrices(wave, weights, filters + 4 * j * FILTER_PITCH + 16 * step, false);
      UNROLL for (int i = 0; i < WARP_H * 2; ++i) {
        const int y = i / 2, at = i % 2 * 2;
        multiply_rows(wave, sums[y][0] + j + at, sums[y][1] + j + at, pixels[y], weights + at);
      }
    }
  }
}

// `first` is the group and the column of the first sums.
INLINE void store_sums(Output output, Sums sums, index4 corner, int2 first, const Sizes sizes) {
  const index_t channel = first.x * COLUMNS + first.y;
  const int columns = COLUMNS % TILE_COLUMNS == 0 ? TILE_COLUMNS : COLUMNS - first.y;
  output = output_from(output, corner, channel, sizes);
  Channel channels[LANE_COLUMNS];
  UNROLL for (int j = 0; j < LANE_COLUMNS; ++j) {
    channels[j] = load_channel(output, column_of_sum(j) < columns ? channel + column_of_sum(j) : 0);
  }
  UNROLL for (int i = 0; i < WARP_H * 2; i += PIXEL_VECTORS ? 2 : 1) {
    const int y = i / 2, second = i % 2;
    const index4 pixel = y * NEXT_ROW + (index4)(second * PIXELS_APART, 0, 0, 0);
    if (corner.x + pixel.x >= ROW_EXTENTS.x || corner.y + pixel.y >= ROW_EXTENTS.y) continue;
    UNROLL for (int j = 0; j < LANE_COLUMNS; j += PIXEL_VECTORS ? 1 : RESULT_VECTOR) {
      const float both_pixels[2] = {sums[y][0][j], sums[y][1][j]};
      if (column_of_sum(j) >= columns) continue;
      store_at(output, channels + j, !PIXEL_VECTORS, pixel, column_of_sum(j),
               PIXEL_VECTORS ? both_pixels : sums[y][second] + j, sizes);
    }
  }
}

KERNEL tiled_few_in(BUFFER(const operand_t, source), BUFFER(const operand_t, factor), OUTPUT_PARAMETERS,
                    const Sizes sizes) {
  local staged_t memory[LOCAL_ELEMENTS] __attribute__((aligned(16)));
  local uint4 pairs[STEPS * 4];
  local staged_t* patches = memory + FILTER_ELEMENTS;
  const Output output = OUTPUT_FROM_PARAMETERS;
  const Wave wave = open_wave(memory + LOCAL_ELEMENTS);
  index_t share = get_group_id(0);
  const index_t column = take_digit(&share, CEIL_DIV(COLUMNS, TILE_COLUMNS)) * TILE_COLUMNS;
  const index_t group = take_digit(&share, GROUPS);

  stage_filters(memory, factor + factor_offset + group * FACTOR_GROUP_STRIDE + column * FACTOR_COLUMN_STRIDE,
                BLOCK_SHARE(COLUMNS, column, TILE_COLUMNS));
  NO_UNROLL for (int i = get_local_id(0); i < STEPS * 4; i += GROUP_SIZE) {
    const int term = i / 4 * 16 + i % 4 * 2;
    pairs[i] = (uint4)(describe_pair(term), describe_pair(term + 8));
  }

  int warp = get_local_id(0);
  const int lane = take_lane(&warp, 32), x = take_lane(&warp, WARPS_W) * 16 + lane / 4 * (PIXEL_VECTORS ? 2 : 1);
  const int y = warp * WARP_H;
  const local staged_t* window =
      patches + y * ADVANCE_H * PATCH_ROW_PITCH + x * ADVANCE_W * PIXEL_PITCH + PATCH_SKEW - LEAD;
  const local staged_t* filters = memory + (lane / 16 * 8 + lane % 8) * FILTER_PITCH + lane / 8 % 2 * 8;

  Copies copies = {0};
  index4 tile = 0;
  NO_UNROLL for (index_t turn = 0, next = share; next - SHARES < TILES; ++turn, next += SHARES) {
    const index4 next_tile = corner_of(next, sizes);
    if (next < TILES)
      stage_tile(&copies, patches + turn % 2 * STAGE_ELEMENTS, source + source_offset, next_tile, group, sizes);
    if (turn > 0) {
      Sums sums = {{{0}}};
      multiply(wave, sums, window + (turn + 1) % 2 * STAGE_ELEMENTS, filters, pairs + lane % 4);
      const index4 corner = tile + y * NEXT_ROW + (index4)(x, 0, 0, 0);
      STORE_BY_BETA(store_sums, output, sums, corner, (int2)(group, column + lane % 4 * 8), sizes)
    }
    tile = next_tile;
    await_copies(&copies);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
