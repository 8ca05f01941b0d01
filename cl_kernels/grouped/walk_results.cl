// The kernel of fwd and bwd-data by a walk: the window holds the sums of the rows under way, and each step finishes its
// top rows.
//
// @param PRODUCTS  grouped/walk_floats.cl or grouped/walk_dots.cl

#include PRODUCTS
#if HAS_PROLOGUE
#include "grouped/walk_prologue.cl"
#endif

INLINE void add_lines(Window* sums, const Lines* lines, const Filter* filter) {
  UNROLL for (turn_t row = 0; row < WINDOW; ++row) {
    UNROLL for (int tap_h = 0; tap_h < TAPS_H; ++tap_h) {
      if (!meets_line(row, tap_h)) continue;
      UNROLL for (int index = 0; index < LAYERS * TAPS_W * TILE_W; ++index) {
        const int layer = index / (TAPS_W * TILE_W), tap_w = index / TILE_W % TAPS_W, column = index % TILE_W;
        if (!MEETS_W(column, tap_w)) continue;
        add_tap(sums->at[row][column], lines->at[layer][SLOT_H(row, tap_h)][SLOT_W(column, tap_w)],
                filter->at[layer][tap_h][tap_w]);
      }
    }
  }
}

INLINE void store_row(Output output, const Channel* channels, const Window* sums, const Filter* filter,
                      const Walk* walk, int row, const Sizes sizes) {
  output.result += ROW_OFFSET(RESULT_STRIDES, RESULT_COLUMN_STRIDE, walk, row);
#if HAS_RESIDUAL
  output.residual += ROW_OFFSET(RESIDUAL_STRIDES, RESIDUAL_COLUMN_STRIDE, walk, row);
#endif
  UNROLL for (int column = 0; column < TILE_W; column += RESULT_PACK_COLUMNS) {
    if (!has_column(walk, column, sizes)) break;
    sum_t pack[RESULT_PACK];
    UNROLL for (int i = 0; i < RESULT_PACK; ++i) {
      pack[i] = finished_sum(sums->at[row][column + i / PIXEL_RESULTS], i % PIXEL_RESULTS, filter);
    }
    store_results(output, channels, CHANNELS > 1, column * SPACING_W * RESULT_STRIDES.x,
                  column * SPACING_W * RESIDUAL_STRIDES.x, pack);
  }
}

INLINE void store_top_rows(Output output, const Channel* channels, const Window* sums, const Filter* filter,
                           const Walk* walk, const Sizes sizes) {
  UNROLL for (int row = 0; row < TILE_H; ++row) {
    if (has_row(walk, row)) store_row(output, channels, sums, filter, walk, row, sizes);
  }
}

KERNEL depthwise_walk(BUFFER(const operand_t, source), BUFFER(const operand_t, filter),
#if HAS_IN_AFFINE
                      AFFINE_PARAMETERS,
#endif
#if HAS_ZERO_POINTS
                      ZERO_PARAMETERS,
#endif
                      OUTPUT_PARAMETERS, const Sizes sizes) {
  local number_t staged_filter[STAGED_WEIGHTS];
#if HAS_BYTES
  const Factor factor = {filter + filter_offset, ZEROS_FROM_PARAMETERS};
#else
  const Factor factor = filter + filter_offset;
#endif
  Output output = OUTPUT_FROM_PARAMETERS;
  const int item = get_local_id(0), channel_in_group = item % CHANNEL_LANES * CHANNELS;
  const index_t channel = first_channel_of_group(sizes) + channel_in_group;
  const index_t spot = (index_t)(get_group_id(0) / CHANNEL_BLOCKS) * SPOT_LANES + item / CHANNEL_LANES;
  const bool has_work = channel < RESULT_CHANNELS && spot < SPOTS;

  Walk walk = start_walk(source + source_offset, channel, spot, sizes);
#if HAS_BYTES
  walk.source_zero = source_zero(factor.zeros);
#endif
  if (!has_work) walk.packs_inside = 0;
  PackedLines next;
  load_lines(&next, &walk, walk.row, sizes);
  stage_filter(staged_filter, factor, sizes);
  if (!has_work) return;

  Filter weights;
  load_filter(&weights, staged_filter, channel_in_group, &walk, factor);
  Channel channels[CHANNELS];
  UNROLL for (int i = 0; i < CHANNELS; ++i) channels[i] = load_channel(output, channel + i);

  Window sums = {0};
#if HAS_PROLOGUE
  load_walk_affines(&walk, (Prologue)PROLOGUE_FROM_PARAMETERS);
#endif
  NO_UNROLL while (has_lines(&walk, sizes)) {
    Lines lines;
#if HAS_PROLOGUE
    change_lines(&next, &walk);
#endif
    unpack_lines(&lines, &next, &walk);
    load_lines(&next, &walk, walk.row + TILE_H * SPACING_H, sizes);  // they arrive while these are multiplied
    add_lines(&sums, &lines, &weights);
    WITH_OR_WITHOUT_BETA(output, store_top_rows(output, channels, &sums, &weights, &walk, sizes));
    move_window(&sums, &walk);
  }
  NO_UNROLL while (walk.row < walk.end_row) {  // only padding is left to add
    store_top_rows(output, channels, &sums, &weights, &walk, sizes);
    move_window(&sums, &walk);
  }
}
