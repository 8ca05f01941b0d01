// The kernel of bwd-weights by a walk: the window holds rows of dy, and the work-item sums their products with x, tap
// by tap. A work-group takes one of SPLITS shares of the spots, and adds up its work-items' sums in local memory.
// Bytes are summed in floats within a walk, and as integers beyond.
//
// @param BLOCK_WALKS  the walks after which a work-item sets its sums aside, or 0

#include "common/split.cl"
#include "grouped/walk_floats.cl"
#if HAS_PROLOGUE
#include "grouped/walk_prologue.cl"
#endif
#if BLOCK_WALKS
#include "common/long_sum.cl"
#endif

#define RESULT_PACKS (TILE_W / RESULT_PACK_COLUMNS)
#define SHARE_PITCH (GROUP_SIZE | 1)

typedef BITS(operand, RESULT_PACK) GradientBits;

typedef struct {
  GradientBits packs[TILE_H][RESULT_PACKS];
} PackedRows;

// Loads TILE_H rows, from row `first` of the window on.
INLINE void load_rows(PackedRows* rows, const global operand_t* dy, const Walk* walk, int first, const Sizes sizes) {
  UNROLL for (int row = 0; row < TILE_H; ++row) {
    const global operand_t* start = dy + ROW_OFFSET(RESULT_STRIDES, RESULT_COLUMN_STRIDE, walk, first + row);
    UNROLL for (int pack = 0; pack < RESULT_PACKS; ++pack) {
      const int column = pack * RESULT_PACK_COLUMNS;
      const global GradientBits* at = (const global GradientBits*)(start + column * SPACING_W * RESULT_STRIDES.x);
      rows->packs[row][pack] = has_row(walk, first + row) && has_column(walk, column, sizes) ? *at : (GradientBits)0;
    }
  }
}

// Into the bottom of the window.
INLINE void unpack_rows(Window* window, const PackedRows* rows) {
  UNROLL for (int row = 0; row < TILE_H; ++row) {
    UNROLL for (int column = 0; column < TILE_W; ++column) {
      const PACK(operand, RESULT_PACK) pack = {rows->packs[row][column / RESULT_PACK_COLUMNS]};
      UNROLL for (int i = 0; i < PIXEL_RESULTS; ++i) {
#if HAS_BYTES
        window->at[WINDOW - TILE_H + row][column][i] = factor_value(pack.at[column % RESULT_PACK_COLUMNS + i], 0);
#else
        window->at[WINDOW - TILE_H + row][column][i] = input_value(pack.at[column % RESULT_PACK_COLUMNS + i]);
#endif
      }
    }
  }
}

// Rows and columns that dy lacks are skipped. As zeros they would carry a NaN of x to taps that never meet it.
INLINE void add_products(Weights* sums, const Lines* lines, const Window* window, const Walk* walk, const Sizes sizes) {
  UNROLL for (turn_t row = 0; row < WINDOW; ++row) {
    if (!has_row(walk, row)) continue;
    UNROLL for (int column = 0; column < TILE_W; ++column) {
      if (!has_column(walk, column, sizes)) break;
      UNROLL for (int tap_h = 0; tap_h < TAPS_H; ++tap_h) {
        if (!meets_line(row, tap_h)) continue;
        UNROLL for (int index = 0; index < LAYERS * TAPS_W * PIXEL_RESULTS; ++index) {
          const int layer = index / (TAPS_W * PIXEL_RESULTS), tap_w = index / PIXEL_RESULTS % TAPS_W;
          const int i = index % PIXEL_RESULTS;
          if (!MEETS_W(column, tap_w)) continue;
          sums->at[layer][tap_h][tap_w][i % CHANNELS] +=
              lines->at[layer][SLOT_H(row, tap_h)][SLOT_W(column, tap_w)][i] * window->at[row][column][i];
        }
      }
    }
  }
}

INLINE void sum_walk(Weights* sums, Walk* walk, const global operand_t* dy, const Sizes sizes) {
  PackedLines next_lines;
  PackedRows next_rows;
  load_lines(&next_lines, walk, walk->row, sizes);

  // A walk that starts at the image's top finds rows of its band in the window at once.
  Window window = {0};
  UNROLL for (int first = (WINDOW - 1) % TILE_H + 1 - TILE_H; first < WINDOW - TILE_H; first += TILE_H) {
    load_rows(&next_rows, dy, walk, first, sizes);
    unpack_rows(&window, &next_rows);
    move_rows_up(&window);
  }
  load_rows(&next_rows, dy, walk, WINDOW - TILE_H, sizes);

  NO_UNROLL while (has_lines(walk, sizes)) {
    Lines lines;
#if HAS_PROLOGUE
    change_lines(&next_lines, walk);
#endif
    unpack_lines(&lines, &next_lines, walk);
    unpack_rows(&window, &next_rows);
    load_lines(&next_lines, walk, walk->row + TILE_H * SPACING_H, sizes);  // they arrive while these are multiplied
    load_rows(&next_rows, dy, walk, WINDOW, sizes);
    add_products(sums, &lines, &window, walk, sizes);
    move_window(&window, walk);
  }
}

KERNEL depthwise_walk_filter(BUFFER(const operand_t, source), BUFFER(const operand_t, dy),
#if HAS_IN_AFFINE
                             AFFINE_PARAMETERS,
#endif
                             OUTPUT_PARAMETERS, const Sizes sizes) {
  local sum_t shares[CHANNELS * WEIGHTS][SHARE_PITCH];
  const Output output = OUTPUT_FROM_PARAMETERS;
  const int item = get_local_id(0);
  const index_t first_channel = first_channel_of_group(sizes),
                channel = first_channel + item % CHANNEL_LANES * CHANNELS;
  const index_t split = get_group_id(0) / CHANNEL_BLOCKS, spots = channel < RESULT_CHANNELS ? SPOTS : 0;

  UNROLL for (int sum = 0; sum < CHANNELS * WEIGHTS; ++sum) shares[sum][item] = 0;
#if BLOCK_WALKS
  volatile float aside[CHANNELS * WEIGHTS];
  clear_aside(aside, CHANNELS * WEIGHTS);
  uint walks = 0;
#endif
  NO_UNROLL for (index_t spot = split * SPOT_LANES + item / CHANNEL_LANES; spot < spots; spot += SPLITS * SPOT_LANES) {
    Walk walk = start_walk(source + source_offset, channel, spot, sizes);
#if HAS_BYTES
    walk.source_zero = 0;  // a gradient takes none
#endif
#if HAS_PROLOGUE
    load_walk_affines(&walk, (Prologue)PROLOGUE_FROM_PARAMETERS);
#endif
    Weights sums = {0};
    sum_walk(&sums, &walk, dy + dy_offset, sizes);
    UNROLL for (int sum = 0; sum < CHANNELS * WEIGHTS; ++sum) {
      const int weight = sum % WEIGHTS, layer = weight / (TAPS_H * TAPS_W);
      if (walk.has_layer[layer]) {
        shares[sum][item] += (sum_t)sums.at[layer][weight / TAPS_W % TAPS_H][weight % TAPS_W][sum / WEIGHTS];
      }
    }
#if BLOCK_WALKS
    if (++walks % BLOCK_WALKS != 0) continue;
    NO_UNROLL for (int sum = 0; sum < CHANNELS * WEIGHTS; ++sum) SET_ASIDE(aside[sum], shares[sum][item]);
#endif
  }
#if BLOCK_WALKS
  NO_UNROLL for (int sum = 0; sum < CHANNELS * WEIGHTS; ++sum) shares[sum][item] += aside[sum];
#endif
  barrier(CLK_LOCAL_MEM_FENCE);

  NO_UNROLL for (uint index = item; index < weights_from(first_channel, GROUP_CHANNELS); index += GROUP_SIZE) {
    const local sum_t* first = &shares[index % (CHANNELS * WEIGHTS)][index / (CHANNELS * WEIGHTS)];
    sum_t total = 0;
#pragma unroll 16
    for (int lane = 0; lane < SPOT_LANES; ++lane) total += first[lane * CHANNEL_LANES];
    store_result(output, load_channel(output, 0), split * SPLIT_PITCH + weight_offset(first_channel, index), 0, total);
  }
}
