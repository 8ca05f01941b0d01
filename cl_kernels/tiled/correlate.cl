// Tiled direct convolution, forward or to the input gradient.
//
// A work-group computes TILE_IMAGES x TILE_H x TILE_W pixels of TILE_COLUMNS channels. In each step it multiplies a
// chunk of source channels, staged with their halo, by their filters, while the next chunk is on its way.
//
// A work-item keeps ITEM_H x PERIOD_W pixels of ITEM_COLUMNS channels in registers. Its neighbours lie beside it, so
// their loads and stores are contiguous at any image width.
//
// @param ITEM_H                height of a work-item's pixels
// @param ITEM_COLUMNS          channels of the result that a work-item sums
// @param SLICES                work-items that share the channels of the same sums
// @param SLOTS_H               slots that a work-item reads in height
// @param SLOTS_W               slots that a work-item spans in width
// @param SLOT_STEP             from one slot that a work-item reads in width to the next
// @param SLOT_UNROLL           slots in width that are unrolled together
// @param RUN_PITCH             from one run of the staged filters to the next
// @param FILTER_CHANNEL_LANES  work-items that share the channels of a tap when they stage it
// @param BLOCK_CHANNELS        the source channels after which a work-item sets its sums aside, or 0

#include "tiled/copy.cl"   // @as filter_
#include "tiled/stage.cl"  // @as patch_
#include "tiled/result.cl"
#if BLOCK_CHANNELS
#include "common/long_sum.cl"
#endif

#define LANES_W (TILE_W / PERIOD_W)
#define BANDS (TILE_H / ITEM_H)
#define COLUMN_LANES (TILE_COLUMNS / ITEM_COLUMNS)
#define CHUNKS CEIL_DIV(TERM_CHANNELS, PATCH_CHANNELS)
#define STEPS (TAPS_D * CHUNKS)

// The filters lie as [channel][column lane][tap x], each a run of [tap y][column].
#define RUN (TAPS_H * ITEM_COLUMNS)
#define FILTER_PITCH (TAPS_W * RUN_PITCH)
#define STAGE_ELEMENTS (PATCH_ELEMENTS + PATCH_CHANNELS * COLUMN_LANES * FILTER_PITCH)

#define SUMS (ITEM_COLUMNS * ITEM_H * PERIOD_W)

typedef float Sums[ITEM_COLUMNS][ITEM_H][PERIOD_W];

// The first step from this one on whose depth tap meets the source, or one past the last.
INLINE int next_step(index4 tile, int step, const Sizes sizes) {
  while (step < STEPS && source_depth(tile, step / CHUNKS, sizes) < 0) step += CHUNKS;
  return step;
}

INLINE int channels_in(int step) { return BLOCK_SHARE(TERM_CHANNELS, step % CHUNKS * PATCH_CHANNELS, PATCH_CHANNELS); }

// A lane copies one tap of a work-item's columns, in every FILTER_CHANNEL_LANES-th channel.
INLINE void stage_filters(Copies* copies, local float* filters, const global operand_t* factor, int columns, int step) {
  const bool channels_are_fastest = FACTOR_STRIDES.w == 1;
  NO_UNROLL for (int lane = get_local_id(0); lane < FILTER_CHANNEL_LANES * COLUMN_LANES * TAPS_H * TAPS_W;
                 lane += GROUP_SIZE) {
    int rest = lane, first_channel = channels_are_fastest ? take_lane(&rest, FILTER_CHANNEL_LANES) : 0;
    const int x = take_lane(&rest, TAPS_W), y = take_lane(&rest, TAPS_H);
    if (!channels_are_fastest) first_channel = take_lane(&rest, FILTER_CHANNEL_LANES);
    const int first_column = rest * ITEM_COLUMNS;

    const index4 term = (index4)(x, y, step / CHUNKS, step % CHUNKS * PATCH_CHANNELS + first_channel);
    const global operand_t* from = factor + offset_of(term, FACTOR_STRIDES) + first_column * FACTOR_COLUMN_STRIDE;
    local float* to = filters + (first_channel * COLUMN_LANES + rest) * FILTER_PITCH + x * RUN_PITCH + y * ITEM_COLUMNS;
    UNROLL for (int channel = 0; channel < PATCH_CHANNELS; channel += FILTER_CHANNEL_LANES) {
      const bool in_chunk = channels_in(step) == PATCH_CHANNELS || first_channel + channel < channels_in(step);
      UNROLL for (int column = 0; column < ITEM_COLUMNS; ++column) {
        filter_copy(copies, to + channel * COLUMN_LANES * FILTER_PITCH + column,
                    from + channel * FACTOR_STRIDES.w + column * FACTOR_COLUMN_STRIDE,
                    in_chunk && (columns == TILE_COLUMNS || first_column + column < columns));
      }
    }
  }
}

// Adds one column of the filter times one column of the source.
INLINE void multiply_column(Sums sums, int phase, const float* window, const local float* run) {
  float weights[ROUND_UP(RUN, 4)];
  LOAD_RUN(weights, run, RUN)
  UNROLL for (int tap = 0; tap < TAPS_H; ++tap) {
    UNROLL for (int y = 0; y < ITEM_H; ++y) {
      if (!MEETS_H(y, tap)) continue;
      UNROLL for (int column = 0; column < ITEM_COLUMNS; ++column) {
        sums[column][y][phase] += window[SLOT_H(y, tap)] * weights[tap * ITEM_COLUMNS + column];
      }
    }
  }
}

// Adds one source channel times its filters.
INLINE void multiply_channel(Sums sums, const local float* plane, const local float* filter) {
#pragma unroll SLOT_UNROLL
  for (int slot = 0; slot < SLOTS_W; slot += SLOT_STEP) {
    const local float* column = plane + patch_place(slot + PATCH_SKEW);
    float window[SLOTS_H];
    UNROLL for (int y = 0; y < SLOTS_H; ++y) window[y] = column[y * PATCH_ROW_PITCH];
    UNROLL for (int phase = 0; phase < PERIOD_W; ++phase) {
      const int scaled = slot * DIVISOR_W - phase * ROW_STEP_W - WINDOW_ORIGIN_W, tap = scaled / TERM_STEP_W;
      if (DIVISOR_W == 1 || (scaled % TERM_STEP_W == 0 && tap >= 0 && tap < TAPS_W)) {
        multiply_column(sums, phase, window, filter + tap * RUN_PITCH);
      }
    }
  }
}

#if BLOCK_CHANNELS
#define STEP_CHANNELS CEIL_DIV(PATCH_CHANNELS, SLICES)
#define STEP_FITS_BLOCK (STEP_CHANNELS <= BLOCK_CHANNELS)
#define BY_COLUMNS(function, aside, sums)          \
  UNROLL for (int i_ = 0; i_ < ITEM_COLUMNS; ++i_) \
      BY_ROWS(function, aside + i_ * ITEM_H * PERIOD_W, sums[i_], ITEM_H, PERIOD_W)

// For so many more channels in the running sums.
INLINE void make_room(volatile float* aside, Sums sums, int* room, int channels) {
  if (*room < channels) {
    BY_COLUMNS(set_aside, aside, sums);
    *room = BLOCK_CHANNELS;
  }
  *room -= channels;
}
#endif

// Leaves the totals with slice 0.
INLINE void add_slices(Sums sums, local float* memory, int slice) {
  local float* shares = memory + get_local_id(0);
  UNROLL for (int column = 0; column < ITEM_COLUMNS; ++column) {
    if (column > 0) barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (int i = 0; i < ITEM_H * PERIOD_W; ++i) shares[i * GROUP_SIZE] =
        sums[column][i / PERIOD_W][i % PERIOD_W];
    barrier(CLK_LOCAL_MEM_FENCE);
    NO_UNROLL for (int other = 1; other < (slice == 0 ? SLICES : 0); ++other) {
      UNROLL for (int i = 0; i < ITEM_H * PERIOD_W; ++i) {
        sums[column][i / PERIOD_W][i % PERIOD_W] += shares[i * GROUP_SIZE + other * LANES_W * COLUMN_LANES];
      }
    }
  }
}

// `first` is the group and the column of the first sums.
INLINE void store_sums(Output output, Sums sums, index4 corner, int2 first, const Sizes sizes) {
  const index_t channel = first.x * COLUMNS + first.y;
  const int columns = COLUMNS % TILE_COLUMNS == 0 ? ITEM_COLUMNS : COLUMNS - first.y;
  Channel channels[ITEM_COLUMNS];
  UNROLL for (int i = 0; i < ITEM_COLUMNS; ++i) channels[i] = load_channel(output, i < columns ? channel + i : 0);
  output = output_from(output, corner, channel, sizes);

  UNROLL for (int i = 0; i < ITEM_H * PERIOD_W; ++i) {
    const int y = i / PERIOD_W, x = i % PERIOD_W;
    const index4 pixel = y * NEXT_ROW + (index4)(x, 0, 0, 0);
    if (corner.x + pixel.x >= ROW_EXTENTS.x || corner.y + pixel.y >= ROW_EXTENTS.y) continue;
    UNROLL for (int column = 0; column < ITEM_COLUMNS; column += RESULT_VECTOR) {
      float values[RESULT_VECTOR];
      UNROLL for (int j = 0; j < RESULT_VECTOR; ++j) values[j] = sums[column + j][y][x];
      if (column < columns) store_at(output, channels + column, 1, pixel, channel, column, values, sizes);
    }
  }
}

KERNEL tiled_correlate(BUFFER(const operand_t, source), BUFFER(const operand_t, factor),
#if HAS_IN_AFFINE
                       AFFINE_PARAMETERS,
#endif
                       OUTPUT_PARAMETERS, const Sizes sizes) {
  local float memory[LOCAL_ELEMENTS] __attribute__((aligned(16)));
  const Output output = OUTPUT_FROM_PARAMETERS;
  index_t block = get_group_id(0);
  const index_t column = take_digit(&block, CEIL_DIV(COLUMNS, TILE_COLUMNS)) * TILE_COLUMNS;
  const index_t group = take_digit(&block, GROUPS);
  const index4 tile = corner_of(block, sizes);
  source += source_offset;
  factor += factor_offset + group * FACTOR_GROUP_STRIDE + column * FACTOR_COLUMN_STRIDE;

  int rest = get_local_id(0);
  const int lane = take_lane(&rest, LANES_W), column_lane = take_lane(&rest, COLUMN_LANES);
  const int slice = take_lane(&rest, SLICES), band = take_lane(&rest, BANDS), image = rest;
  const int window_at = (image * PATCH_ROWS + band * (ITEM_H / PERIOD_H * ADVANCE_H)) * PATCH_ROW_PITCH + lane;
  const int filter_at = PATCH_ELEMENTS + column_lane * FILTER_PITCH;

  Copies copies = {0};
  Sums sums = {{{0}}};
#if BLOCK_CHANNELS
  volatile float aside[SUMS];
  clear_aside(aside, SUMS);
  int room = BLOCK_CHANNELS;
#endif
  int step = -1, staged = next_step(tile, 0, sizes);
  NO_UNROLL for (int turn = 0; step < STEPS; turn ^= 1, step = staged, staged = next_step(tile, staged + 1, sizes)) {
    if (staged < STEPS) {
      local float* stage = memory + turn * STAGE_ELEMENTS;
      Corner corner = source_corner(tile, group * TERM_CHANNELS + staged % CHUNKS * PATCH_CHANNELS,
                                    source_depth(tile, staged / CHUNKS, sizes));
#if HAS_PROLOGUE
      corner.prologue = (Prologue)PROLOGUE_FROM_PARAMETERS;
#endif
      patch_stage(&copies, stage, source, corner, channels_in(staged), sizes);
      stage_filters(&copies, stage + PATCH_ELEMENTS, factor, BLOCK_SHARE(COLUMNS, column, TILE_COLUMNS), staged);
    }
    if (step >= 0) {
      const local float* ready = memory + (turn ^ 1) * STAGE_ELEMENTS;
#if BLOCK_CHANNELS
      if (STEP_FITS_BLOCK) make_room(aside, sums, &room, STEP_CHANNELS);
#endif
      NO_UNROLL for (int channel = slice; channel < channels_in(step); channel += SLICES) {
#if BLOCK_CHANNELS
        if (!STEP_FITS_BLOCK) make_room(aside, sums, &room, 1);
#endif
        multiply_channel(sums, ready + window_at + channel * PATCH_PLANE_PITCH,
                         ready + filter_at + channel * COLUMN_LANES * FILTER_PITCH);
      }
    }
    await_copies(&copies);
    barrier(CLK_LOCAL_MEM_FENCE);
  }

#if BLOCK_CHANNELS
  BY_COLUMNS(take_back, aside, sums);
#endif
  if (SLICES > 1) add_slices(sums, memory, slice);
  const index4 corner = tile + band * ITEM_H * NEXT_ROW + (index4)(lane * PERIOD_W, 0, 0, image);
  const int2 first = (int2)(group, column + column_lane * ITEM_COLUMNS);
  if (slice > 0 || corner.w >= ROW_EXTENTS.w) return;
  STORE_BY_BETA(store_sums, output, sums, corner, first, sizes)
}
