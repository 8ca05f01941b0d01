// Tiled direct convolution, forward or to the input gradient, in the terms of src/algorithms/common/correlation.hpp.
//
// A work-group computes TILE_IMAGES x TILE_H x TILE_W pixels of TILE_COLUMNS channels. In each step it multiplies a
// chunk of source channels, staged with their halo, by their filters, while the next chunk is on its way.
//
// A work-item keeps ITEM_H x PERIOD_W pixels of ITEM_COLUMNS channels in registers. Its neighbours lie beside it, so
// their loads and stores are contiguous at any image width. Along each axis, counted from the work-item's corner,
//
//   pixel meets tap in the source at slot = (pixel * ROW_STEP + tap * TERM_STEP + SHIFT) / DIVISOR
//
// if that leaves no remainder. The corner is a multiple of the period, so the compiler knows which pairs meet, and a
// strided gradient multiplies no zeros. SLICES work-items may share the channels of the same sums.

#define LANES_W (TILE_W / PERIOD_W)
#define BANDS (TILE_H / ITEM_H)
#define COLUMN_LANES (TILE_COLUMNS / ITEM_COLUMNS)
#define CHUNKS CEIL_DIV(TERM_CHANNELS, SOURCE_CHANNELS)
#define STEPS (TAPS_D * CHUNKS)

// The filters lie as [channel][column lane][tap x], each a run of [tap y][column].
#define RUN (TAPS_H * ITEM_COLUMNS)
#define FILTER_PITCH (TAPS_W * RUN_PITCH)
#define STAGE_FLOATS (RUN_FLOATS(SOURCE_FLOATS) + SOURCE_CHANNELS * COLUMN_LANES * FILTER_PITCH)

// Of a work-group in the result, or of a work-item in its group.
typedef struct {
  index_t group, column, image, z, y, x;
} Place;

typedef float Sums[ITEM_COLUMNS][ITEM_H][PERIOD_W];

INLINE Place place_of_group(const Sizes sizes) {
  index_t rest = get_group_id(0);
  Place tile;
  tile.column = take_digit(&rest, CEIL_DIV(COLUMNS, TILE_COLUMNS)) * TILE_COLUMNS;
  tile.group = take_digit(&rest, GROUPS);
  tile.x = take_digit(&rest, TILES_W) * (SOURCE_FOLD ? TILE_H * TILE_W : TILE_W);
  tile.y = take_digit(&rest, TILES_H) * TILE_H;
  tile.z = take_digit(&rest, RESULT_EXTENTS.z);
  tile.image = rest * TILE_IMAGES;
  return tile;
}

// The source's depth in a step, times DIVISOR_D.
INLINE index_t scaled_depth(Place tile, int step) {
  return tile.z * ROW_STEP_D + step / CHUNKS * TERM_STEP_D + ORIGIN_D;
}

// The first step from this one on whose depth tap meets the source, or STEPS.
INLINE int next_step(Place tile, int step, const Sizes sizes) {
  for (; HAS_DEPTH && step < STEPS; step += CHUNKS) {
    const index_t scaled = scaled_depth(tile, step);
    if (scaled >= 0 && scaled % DIVISOR_D == 0 && scaled / DIVISOR_D < SOURCE_EXTENTS.z) break;
  }
  return step;
}

INLINE int channels_in(int step) {
  return BLOCK_SHARE(TERM_CHANNELS, step % CHUNKS * SOURCE_CHANNELS, SOURCE_CHANNELS);
}

INLINE void stage_filters(local float* filters, const global operand_t* factor, Place tile, int step) {
  const int columns = BLOCK_SHARE(COLUMNS, tile.column, TILE_COLUMNS);
  NO_UNROLL for (int lane = get_local_id(0); lane < SOURCE_CHANNELS * COLUMN_LANES * TAPS_H * TAPS_W;
                 lane += GROUP_SIZE) {
    int rest = lane, channel = FACTOR_STRIDES.w == 1 ? take_lane(&rest, SOURCE_CHANNELS) : 0;
    const int x = take_lane(&rest, TAPS_W), y = take_lane(&rest, TAPS_H);
    if (FACTOR_STRIDES.w != 1) channel = take_lane(&rest, SOURCE_CHANNELS);
    const int first = rest * ITEM_COLUMNS;

    const index4 term = (index4)(x, y, step / CHUNKS, step % CHUNKS * SOURCE_CHANNELS + channel);
    const global operand_t* from = factor + offset_of(term, FACTOR_STRIDES) + first * FACTOR_COLUMN_STRIDE;
    local float* to = filters + (channel * COLUMN_LANES + rest) * FILTER_PITCH + x * RUN_PITCH + y * ITEM_COLUMNS;
    if (channel >= channels_in(step)) continue;
    UNROLL for (int column = 0; column < ITEM_COLUMNS; ++column) {
      start_copy(to + column, from + column * FACTOR_COLUMN_STRIDE, 1,
                 columns == TILE_COLUMNS || first + column < columns);
    }
  }
}

// Adds one column of the filter times one column of the source.
INLINE void multiply_column(Sums sums, int phase, const float* window, const local float* run) {
  float weights[RUN_FLOATS(RUN)];
  LOAD_RUN(weights, run, RUN)
  UNROLL for (int tap = 0; tap < TAPS_H; ++tap) {
    UNROLL for (int y = 0; y < ITEM_H; ++y) {
      const int scaled = y * ROW_STEP_H + tap * TERM_STEP_H + SHIFT_H;
      if (scaled % DIVISOR_H != 0) continue;
      UNROLL for (int column = 0; column < ITEM_COLUMNS; ++column) {
        sums[column][y][phase] += window[scaled / DIVISOR_H] * weights[tap * ITEM_COLUMNS + column];
      }
    }
  }
}

// Adds one source channel times its filters.
INLINE void multiply_channel(Sums sums, const local float* plane, const local float* filter) {
#pragma unroll SLOT_UNROLL
  for (int slot = 0; slot < SLOTS_W; slot += SLOT_STEP) {
    float window[SLOTS_H];
    UNROLL for (int y = 0; y < SLOTS_H; ++y) window[y] = plane[y * SOURCE_ROW_PITCH + source_place(slot + SOURCE_SKEW)];
    UNROLL for (int phase = 0; phase < PERIOD_W; ++phase) {
      const int scaled = slot * DIVISOR_W - phase * ROW_STEP_W - SHIFT_W, tap = scaled / TERM_STEP_W;
      if (DIVISOR_W == 1 || (scaled % TERM_STEP_W == 0 && tap >= 0 && tap < TAPS_W)) {
        multiply_column(sums, phase, window, filter + tap * RUN_PITCH);
      }
    }
  }
}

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

INLINE void store_sums(Output output, Sums sums, Place tile, Place item, const Sizes sizes) {
  const index4 down = SOURCE_FOLD ? (index4)(TILE_W, 0, 0, 0) : (index4)(0, 1, 0, 0);
  const index4 corner = (index4)(tile.x + item.x, tile.y, tile.z, tile.image + item.image) + item.y * down;
  if (corner.w >= RESULT_EXTENTS.w) return;

  UNROLL for (int column = 0; column < ITEM_COLUMNS; column += RESULT_VECTOR) {
    if (COLUMNS % TILE_COLUMNS != 0 && tile.column + item.column + column >= COLUMNS) continue;
    const index_t channel = tile.group * COLUMNS + tile.column + item.column + column;
    Channel channels[RESULT_VECTOR];
    UNROLL for (int i = 0; i < RESULT_VECTOR; ++i) channels[i] = load_channel(output, channel + i);

    UNROLL for (int y = 0; y < ITEM_H; ++y) {
      UNROLL for (int x = 0; x < PERIOD_W; ++x) {
        const index4 pixel = corner + y * down + (index4)(x, 0, 0, 0);
        if (pixel.x >= RESULT_EXTENTS.x || pixel.y >= RESULT_EXTENTS.y) continue;
        float values[RESULT_VECTOR];
        UNROLL for (int i = 0; i < RESULT_VECTOR; ++i) values[i] = sums[column + i][y][x];
        store_results(output, channels, 1, offset_of(pixel, RESULT_STRIDES) + channel * RESULT_CHANNEL_STRIDE,
                      offset_of(pixel, RESIDUAL_STRIDES) + channel * RESIDUAL_CHANNEL_STRIDE, values);
      }
    }
  }
}

KERNEL tiled_correlate(BUFFER(const operand_t, source), BUFFER(const operand_t, factor), OUTPUT_PARAMETERS,
                       const Sizes sizes) {
  local float memory[LOCAL_FLOATS] __attribute__((aligned(16)));
  const Output output = OUTPUT_FROM_PARAMETERS;
  const Place tile = place_of_group(sizes);
  source += source_offset;
  factor += factor_offset + tile.group * FACTOR_GROUP_STRIDE + tile.column * FACTOR_COLUMN_STRIDE;

  int rest = get_local_id(0);
  const int lane = take_lane(&rest, LANES_W), column_lane = take_lane(&rest, COLUMN_LANES);
  const int slice = take_lane(&rest, SLICES), band = take_lane(&rest, BANDS), image = rest;
  const int window_at = (image * SOURCE_ROWS + band * (ITEM_H / PERIOD_H * ADVANCE_H)) * SOURCE_ROW_PITCH +
                        lane * (ADVANCE_W / SOURCE_PILES);
  const int filter_at = RUN_FLOATS(SOURCE_FLOATS) + column_lane * FILTER_PITCH;

  Sums sums = {{{0}}};
  int step = -1, staged = next_step(tile, 0, sizes);
  NO_UNROLL for (int turn = 0; step < STEPS; turn ^= 1, step = staged, staged = next_step(tile, staged + 1, sizes)) {
    if (staged < STEPS) {
      const Corner corner = {tile.image, tile.group * TERM_CHANNELS + staged % CHUNKS * SOURCE_CHANNELS,
                             scaled_depth(tile, staged) / DIVISOR_D, tile.y / PERIOD_H * ADVANCE_H + FIRST_SLOT_H,
                             tile.x / PERIOD_W * ADVANCE_W + FIRST_SLOT_W - SOURCE_SKEW};
      stage_source(memory + turn * STAGE_FLOATS, source, corner, channels_in(staged), sizes);
      stage_filters(memory + turn * STAGE_FLOATS + RUN_FLOATS(SOURCE_FLOATS), factor, tile, staged);
    }
    if (step >= 0) {
      const local float* ready = memory + (turn ^ 1) * STAGE_FLOATS;
      NO_UNROLL for (int channel = slice; channel < channels_in(step); channel += SLICES) {
        multiply_channel(sums, ready + window_at + channel * SOURCE_PLANE_PITCH,
                         ready + filter_at + channel * COLUMN_LANES * FILTER_PITCH);
      }
    }
    finish_copies();
  }

  if (SLICES > 1) add_slices(sums, memory, slice);
  const Place item = {0, column_lane * ITEM_COLUMNS, image, 0, band * ITEM_H, lane * PERIOD_W};
  if (slice == 0) store_sums(output, sums, tile, item, sizes);
}
