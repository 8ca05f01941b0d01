// The kernel of fwd and bwd-data by a walk: the window holds the sums of the rows under way, and each step finishes its
// top rows.

#include "grouped/walk.cl"

#define STAGED_WEIGHTS ROUND_UP(GROUP_CHANNELS* WEIGHTS, GROUP_SIZE)

// Through local memory, since the weights of neighbouring work-items lie a whole filter apart.
INLINE void stage_filter(local float* staged, const global operand_t* filter, const Sizes sizes) {
  const uint last = weights_from(first_channel_of_group(sizes), GROUP_CHANNELS) - 1;
#pragma unroll 32
  for (uint first = 0; first < STAGED_WEIGHTS; first += GROUP_SIZE) {
    const uint index = first + get_local_id(0);
    staged[index] = operand_to_sum(filter[weight_offset(first_channel_of_group(sizes), min(index, last))]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void load_weights(Weights* weights, const local float* staged, const Walk* walk) {
  UNROLL for (int weight = 0; weight < WEIGHTS; ++weight) {
    const int layer = weight / (TAPS_H * TAPS_W), in_filter = weight / TAPS * TAPS + filter_tap(weight % TAPS);
    UNROLL for (int channel = 0; channel < CHANNELS; ++channel) {
      weights->at[layer][weight / TAPS_W % TAPS_H][weight % TAPS_W][channel] =
          walk->has_layer[layer] ? staged[channel * WEIGHTS + in_filter] : 0;
    }
  }
}

INLINE void add_lines(Window* sums, const Lines* lines, const Weights* weights) {
  UNROLL for (turn_t row = 0; row < WINDOW; ++row) {
    UNROLL for (int tap_h = 0; tap_h < TAPS_H; ++tap_h) {
      if (!meets_line(row, tap_h)) continue;
      UNROLL for (int index = 0; index < LAYERS * TAPS_W * TILE_W; ++index) {
        const int layer = index / (TAPS_W * TILE_W), tap_w = index / TILE_W % TAPS_W, column = index % TILE_W;
        if (!MEETS_W(column, tap_w)) continue;
        UNROLL for (int channel = 0; channel < CHANNELS; ++channel) {
          sums->at[row][column][channel] += lines->at[layer][SLOT_H(row, tap_h)][SLOT_W(column, tap_w)][channel] *
                                            weights->at[layer][tap_h][tap_w][channel];
        }
      }
    }
  }
}

INLINE void store_row(Output output, const Channel* channels, const Window* sums, const Walk* walk, int row,
                      const Sizes sizes) {
  output.result += ROW_OFFSET(RESULT_STRIDES, RESULT_COLUMN_STRIDE, walk, row);
#if HAS_RESIDUAL
  output.residual += ROW_OFFSET(RESIDUAL_STRIDES, RESIDUAL_COLUMN_STRIDE, walk, row);
#endif
  UNROLL for (int column = 0; column < TILE_W; column += RESULT_PACK_COLUMNS) {
    if (!has_column(walk, column, sizes)) break;
    float pack[RESULT_PACK];
    UNROLL for (int i = 0; i < RESULT_PACK; ++i) pack[i] = sums->at[row][column + i / CHANNELS][i % CHANNELS];
    store_results(output, channels, CHANNELS > 1, column * SPACING_W * RESULT_STRIDES.x,
                  column * SPACING_W * RESIDUAL_STRIDES.x, pack);
  }
}

INLINE void store_top_rows(Output output, const Channel* channels, const Window* sums, const Walk* walk,
                           const Sizes sizes) {
  UNROLL for (int row = 0; row < TILE_H; ++row) {
    if (has_row(walk, row)) store_row(output, channels, sums, walk, row, sizes);
  }
}

KERNEL depthwise_walk(BUFFER(const operand_t, source), BUFFER(const operand_t, filter),
#if HAS_IN_AFFINE
                      AFFINE_PARAMETERS,
#endif
                      OUTPUT_PARAMETERS, const Sizes sizes) {
  local float staged_filter[STAGED_WEIGHTS];
  Output output = OUTPUT_FROM_PARAMETERS;
  const int item = get_local_id(0), channel_in_group = item % CHANNEL_LANES * CHANNELS;
  const index_t channel = first_channel_of_group(sizes) + channel_in_group;
  const index_t spot = (index_t)(get_group_id(0) / CHANNEL_BLOCKS) * SPOT_LANES + item / CHANNEL_LANES;
  const bool has_work = channel < RESULT_CHANNELS && spot < SPOTS;

  Walk walk = start_walk(source + source_offset, channel, spot, sizes);
  if (!has_work) walk.packs_inside = 0;
  PackedLines next;
  load_lines(&next, &walk, walk.row, sizes);
  stage_filter(staged_filter, filter + filter_offset, sizes);
  if (!has_work) return;

  Weights weights;
  load_weights(&weights, staged_filter + channel_in_group * WEIGHTS, &walk);
  Channel channels[CHANNELS];
  UNROLL for (int i = 0; i < CHANNELS; ++i) channels[i] = load_channel(output, channel + i);

  Window sums = {0};
#if HAS_PROLOGUE
  load_walk_affines(&walk, (Prologue)PROLOGUE_FROM_PARAMETERS);
#endif
#if HAS_PAD_MODE
  NO_UNROLL while (walk.row < walk.end_row) {
#else
  NO_UNROLL while (walk.row < walk.end_row && source_row(walk.row) < SOURCE_EXTENTS.y) {
#endif
    Lines lines;
#if HAS_PROLOGUE
    change_lines(&next, &walk);
#endif
    unpack_lines(&lines, &next);
    load_lines(&next, &walk, walk.row + TILE_H * SPACING_H, sizes);  // they arrive while these are multiplied
    add_lines(&sums, &lines, &weights);
    WITH_OR_WITHOUT_BETA(output, store_top_rows(output, channels, &sums, &walk, sizes));
    move_window(&sums, &walk);
  }
  NO_UNROLL while (walk.row < walk.end_row) {  // only padding is left to add
    store_top_rows(output, channels, &sums, &walk, sizes);
    move_window(&sums, &walk);
  }
}
