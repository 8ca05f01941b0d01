// Matrix units for a result with few channels, such as a stem's input gradient.
//
// The filter's width joins the result's channels as the lines of the product, and its height joins the reduction:
//
//   part[row, slot, (tap x, column)] = sum over tap y and channels of source[row + tap y, slot] * factor
//   result[row, pixel, column]       = sum over tap x of part[row, pixel + tap x, (tap x, column)]
//
// Both sums visit only the pairs that meet, so no zero weight is multiplied. A wave takes WARP_W slots of WARP_H rows.
// The second sum goes through local memory, ROUND_H rows of each wave at a time. A work-group keeps its filters, and
// takes every SHARES-th tile.
//
// The UNIT's multiply_plane() adds all that a lane's slots, from a corner on, meet in one plane of the filters. Its
// share_row() writes the lane's parts of one row.
//
// @param UNIT        tiled/few_out_warp.cl or tiled/few_out_wave.cl
// @param WARPS_W     waves side by side
// @param ROUND_H     rows of each wave that go through local memory at once
// @param COLUMN_RUN  columns that are neighbours in the result

#include UNIT
#if FOLDS_PADDING
#include "tiled/pad_fold.cl"
#endif

#define WARPS_H (TILE_H / WARP_H)
#define PERIODS (TILE_W / PERIOD_W)

// `shared` holds parts as [wave row][row][line][slot]. `tile` is the pixel of its first row.
INLINE void store_round(Output output, const local float* shared, index4 tile, index_t channel, const Sizes sizes) {
  NO_UNROLL for (int index = get_local_id(0); index < COLUMNS * PERIODS * WARPS_H; index += GROUP_SIZE) {
    int band = index, column = take_lane(&band, COLUMN_RUN);
    const int period = take_lane(&band, PERIODS);
    column += take_lane(&band, COLUMNS / COLUMN_RUN) * COLUMN_RUN;
    const local float* own = shared + (band * ROUND_H * LINES + column) * SLOT_PITCH + period * ADVANCE_W;
    const index4 corner = tile + (index4)(period * PERIOD_W, band * WARP_H, 0, 0);
    const Channel constants = load_channel(output, CHANNEL_OF(channel + column));
    const Output moved = output_from(output, corner, channel + column, sizes);

    UNROLL for (int i = 0; i < ROUND_H * PERIOD_W; ++i) {
      const int y = i / PERIOD_W, x = i % PERIOD_W;
      float sum = 0;
      UNROLL for (int tap = 0; tap < TAPS_W; ++tap) {
        if (MEETS_W(x, tap)) sum += own[(y * LINES + tap * COLUMNS) * SLOT_PITCH + SLOT_W(x, tap)];
      }
      if (corner.x + x >= ROW_EXTENTS.x || corner.y + y >= ROW_EXTENTS.y) continue;
      store_at(moved, &constants, 0, (index4)(x, y, 0, 0), channel + column, 0, &sum, sizes);
    }
  }
}

#if FOLDS_PADDING
// The same into a slab, from its row `first` on.
INLINE void fill_slab(Slab slab, const local float* shared, int first) {
  NO_UNROLL for (int index = get_local_id(0); index < COLUMNS * PERIODS * WARPS_H; index += GROUP_SIZE) {
    int band = index;
    const int column = take_lane(&band, COLUMNS), period = take_lane(&band, PERIODS);
    const local float* own = shared + (band * ROUND_H * LINES + column) * SLOT_PITCH + period * ADVANCE_W;
    UNROLL for (int i = 0; i < ROUND_H * PERIOD_W; ++i) {
      const int y = i / PERIOD_W, x = i % PERIOD_W;
      float sum = 0;
      UNROLL for (int tap = 0; tap < TAPS_W; ++tap) {
        if (MEETS_W(x, tap)) sum += own[(y * LINES + tap * COLUMNS) * SLOT_PITCH + SLOT_W(x, tap)];
      }
      *slab_place(slab, (first + band * WARP_H + y) * TILE_W + period * PERIOD_W + x, column) = sum;
    }
  }
}
#endif

KERNEL tiled_few_out(BUFFER(const operand_t, source), BUFFER(const operand_t, factor),
#if HAS_IN_AFFINE
                     AFFINE_PARAMETERS,
#endif
                     OUTPUT_PARAMETERS, const Sizes sizes) {
  local staged_t memory[LOCAL_ELEMENTS] __attribute__((aligned(16)));
  local float shared[WARPS_H * ROUND_H * LINES * SLOT_PITCH];
#if FOLDS_PADDING
  local float tile_sums[TILE_H * TILE_W * COLUMNS] __attribute__((aligned(16)));
#endif
  const Output output = OUTPUT_FROM_PARAMETERS;
  const Wave wave = open_wave(memory + LOCAL_ELEMENTS);
  index_t share = get_group_id(0);
  const index_t group = take_digit(&share, GROUPS);
  stage_filters(memory, factor + factor_offset + group * FACTOR_GROUP_STRIDE, 0, COLUMNS);
  barrier(CLK_LOCAL_MEM_FENCE);

  int band = wave_index();
  const int slot = take_lane(&band, WARPS_W) * WARP_W + first_slot_of_lane();
  local float* own = shared + (band * ROUND_H * LINES + first_line_of_lane()) * SLOT_PITCH + slot;

  NO_UNROLL for (index_t index = share; index < TILES; index += SHARES) {
    const index4 tile = corner_of(index, sizes);
    Parts parts = {{{0}}};
    NO_UNROLL for (int tap = 0; tap < TAPS_D; ++tap) {
      Corner corner =
          source_corner(tile + (index4)(0, band * WARP_H, 0, 0), group * TERM_CHANNELS, source_depth(tile, tap, sizes));
      if (corner.z < 0) continue;
      corner.x += slot;
#if HAS_PROLOGUE
      corner.prologue = (Prologue)PROLOGUE_FROM_PARAMETERS;
#endif
      multiply_plane(wave, parts, source + source_offset, corner, memory + filter_place(0, 0, tap * TAPS_H, 0), sizes);
    }
#if FOLDS_PADDING
    const Slab slab = slab_of(tile, tile_sums, COLUMNS);
#endif
    UNROLL for (int first = 0; first < WARP_H; first += ROUND_H) {
      barrier(CLK_LOCAL_MEM_FENCE);
      UNROLL for (int y = 0; y < ROUND_H; ++y) share_row(own + y * LINES * SLOT_PITCH, parts, first + y);
      barrier(CLK_LOCAL_MEM_FENCE);
#if FOLDS_PADDING
      fill_slab(slab, shared, first);
#else
      store_round(output, shared, tile + (index4)(0, first, 0, 0), group * COLUMNS, sizes);
#endif
    }
#if FOLDS_PADDING
    fold_slab(slab, sizes);
    store_slab(slab, output, group * COLUMNS, COLUMNS, 1, sizes);
#endif
  }
}
