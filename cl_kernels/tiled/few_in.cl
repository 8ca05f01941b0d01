// Matrix units for a source with few channels, such as a network's stem.
//
// A wave takes WARP_W pixels of each of WARP_H rows, and all TILE_COLUMNS channels. A work-group keeps its filters, and
// takes every SHARES-th tile, while the next one is on its way. A table says where each quarter of a step of 16 terms
// lies in the staged source.
//
// @param UNIT  tiled/few_in_warp.cl or tiled/few_in_wave.cl

#include UNIT
#if FOLDS_PADDING
#include "tiled/pad_fold.cl"
#endif

#define STAGES (HOLDS_COPIES ? 1 : 2)
#define STAGE_ELEMENTS (TAPS_D * PATCH_ELEMENTS)

// The units shuffle the filters so that COLUMN_LANES lanes take turns at 8 neighbouring columns.
INLINE int column_of_sum(int j) { return j / 8 * 8 * COLUMN_LANES + j % 8; }

// A stage has a patch for each depth tap.
INLINE void stage_tile(Copies* copies, local staged_t* stage, const global operand_t* source, index4 tile,
                       index_t group, const Sizes sizes) {
#if HOLDS_COPIES
  UNROLL
#else
  NO_UNROLL
#endif
  for (int tap = 0; tap < TAPS_D; ++tap) {
    const Corner corner = source_corner(tile, group * TERM_CHANNELS, source_depth(tile, tap, sizes));
    patch_stage(copies, stage + tap * PATCH_ELEMENTS, source, corner, corner.z < 0 ? 0 : TERM_CHANNELS, sizes);
  }
}

// `first` is the group and the column of the first sums.
INLINE void store_sums(Output output, Sums sums, index4 corner, int2 first, const Sizes sizes) {
  const index_t channel = first.x * COLUMNS + first.y;
  const int columns = COLUMNS % TILE_COLUMNS == 0 ? TILE_COLUMNS : COLUMNS - first.y;
  output = output_from(output, corner, channel, sizes);
  Channel channels[LANE_COLUMNS];
  UNROLL for (int j = 0; j < LANE_COLUMNS; ++j) {
    channels[j] = load_channel(output, column_of_sum(j) < columns ? CHANNEL_OF(channel + column_of_sum(j)) : 0);
  }
  UNROLL for (int i = 0; i < WARP_H * LANE_PIXELS; i += PIXEL_VECTORS ? 2 : 1) {
    const int y = i / LANE_PIXELS, second = i % LANE_PIXELS;
    const index4 pixel = y * NEXT_ROW + (index4)(second * PIXELS_APART, 0, 0, 0);
    if (corner.x + pixel.x >= ROW_EXTENTS.x || corner.y + pixel.y >= ROW_EXTENTS.y) continue;
    UNROLL for (int j = 0; j < LANE_COLUMNS; j += PIXEL_VECTORS ? 1 : RESULT_VECTOR) {
      const float both_pixels[2] = {sums[y][0][j], sums[y][LANE_PIXELS - 1][j]};
      if (column_of_sum(j) >= columns) continue;
      store_at(output, channels + j, !PIXEL_VECTORS, pixel, channel, column_of_sum(j),
               PIXEL_VECTORS ? both_pixels : sums[y][second] + j, sizes);
    }
  }
}

#if FOLDS_PADDING
// @param SLAB_COLUMNS  columns that are folded at once

// `pixel` is the lane's first in the tile, and `first` the group and the column of the tile.
INLINE void store_folded(Slab slab, Output output, Sums sums, int pixel, int2 first, const Sizes sizes) {
  UNROLL for (int column = 0; column < TILE_COLUMNS; column += SLAB_COLUMNS) {
    if (column > 0) barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (int j = 0; j < LANE_COLUMNS; j += 4) {
      const uint own = column_of_sum(j) + column_lane() * 8 - column;
      if (own >= SLAB_COLUMNS) continue;
      UNROLL for (int i = 0; i < WARP_H * LANE_PIXELS; ++i) {
        const int y = i / LANE_PIXELS, second = i % LANE_PIXELS;
        const float* four = sums[y][second] + j;
        *(local float4*)slab_place(slab, pixel + y * TILE_W + second * PIXELS_APART, own) =
            (float4)(four[0], four[1], four[2], four[3]);
      }
    }
    fold_slab(slab, sizes);
    store_slab(slab, output, first.x * COLUMNS + first.y + column, COLUMNS - first.y - column,
               CHANNEL_VECTORS ? RESULT_VECTOR : 1, sizes);
  }
}
#endif

KERNEL tiled_few_in(BUFFER(const operand_t, source), BUFFER(const operand_t, factor), OUTPUT_PARAMETERS,
                    const Sizes sizes) {
  local staged_t memory[LOCAL_ELEMENTS] __attribute__((aligned(16)));
  local uint4 quarters[STEPS * 4];
#if FOLDS_PADDING
  local float tile_sums[TILE_H * TILE_W * SLAB_COLUMNS] __attribute__((aligned(16)));
#endif
  local staged_t* patches = memory + FILTER_ELEMENTS;
  const Output output = OUTPUT_FROM_PARAMETERS;
  const Wave wave = open_wave(memory + LOCAL_ELEMENTS);
  index_t share = get_group_id(0);
  const index_t column = take_digit(&share, CEIL_DIV(COLUMNS, TILE_COLUMNS)) * TILE_COLUMNS;
  const index_t group = take_digit(&share, GROUPS);

  stage_filters(memory, factor + factor_offset + group * FACTOR_GROUP_STRIDE, column,
                BLOCK_SHARE(COLUMNS, column, TILE_COLUMNS));
  NO_UNROLL for (int i = get_local_id(0); i < STEPS * 4; i += GROUP_SIZE) {
    quarters[i] = describe_quarter(i / 4, i % 4);
  }

  int band = wave_index();
  const int x = take_lane(&band, TILE_W / WARP_W) * WARP_W + first_pixel_of_lane(), y = band * WARP_H;
  const local staged_t* window =
      patches + y * ADVANCE_H * PATCH_ROW_PITCH + x * ADVANCE_W * PIXEL_PITCH + PATCH_SKEW - LEAD;

  OPEN_COPIES(copies, TAPS_D * PATCH_HELD_RUNS);
  index4 tile = 0;
  NO_UNROLL for (index_t turn = 0, next = share; next - SHARES < TILES; ++turn, next += SHARES) {
    const index4 next_tile = corner_of(next, sizes);
    local staged_t* stage = patches + turn % STAGES * STAGE_ELEMENTS;
    if (next < TILES) stage_tile(&copies, stage, source + source_offset, next_tile, group, sizes);
    if (turn > 0) {
      Sums sums = {{{0}}};
      multiply(wave, sums, window + (turn + 1) % STAGES * STAGE_ELEMENTS, memory, quarters);
      const index4 corner = tile + y * NEXT_ROW + (index4)(x, 0, 0, 0);
#if FOLDS_PADDING
      const Slab slab = slab_of(tile, tile_sums, SLAB_COLUMNS);
      if (must_fold(slab, sizes)) {
        store_folded(slab, output, sums, y * TILE_W + x, (int2)(group, column), sizes);
      } else {
        STORE_BY_BETA(store_sums, output, sums, corner, (int2)(group, column + column_lane() * 8), sizes)
      }
#else
      STORE_BY_BETA(store_sums, output, sums, corner, (int2)(group, column + column_lane() * 8), sizes)
#endif
    }
    LAND_COPIES(copies, if (next < TILES) stage_tile(&copies, stage, source, next_tile, group, sizes));
    tile = next_tile;
    await_copies(&copies);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
