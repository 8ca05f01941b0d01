// A work-item walks down a strip of the image, TILE_W targets wide and CHANNELS deep, with all it needs in registers.
//
// Each step loads LINES new rows of the source, which meet a window of WINDOW rows of the target. Then the window moves
// on by TILE_H rows. So a walk loads and converts each element once. Under dilation, a work-item takes targets that are
// SPACING apart, which share their sources as neighbours otherwise do.
//
// A layer is one of the planes that feed a target: there is one for each source channel of the group and each tap in
// depth, so just one in a plain depthwise convolution.

#define LAYERS (GROUP_SOURCES * TAPS_D)
#define SPOT_LANES (GROUP_SIZE / CHANNEL_LANES)
#define GROUP_CHANNELS (CHANNEL_LANES * CHANNELS)

// A pack holds neighbouring channels or neighbouring columns.
#define PACK_COLUMNS (CHANNELS > 1 ? 1 : SOURCE_VECTOR)
#define PACKS CEIL_DIV(SPAN, PACK_COLUMNS)
#define TARGET_PACK_COLUMNS (CHANNELS > 1 ? 1 : TARGET_VECTOR)

typedef BITS(operand, SOURCE_VECTOR) SourceBits;

typedef struct {
  SourceBits packs[LAYERS][LINES][PACKS];
} PackedLines;

typedef struct {
  float at[LAYERS][LINES][PACKS * PACK_COLUMNS][CHANNELS];
} Lines;

typedef struct {
  float at[WINDOW][TILE_W][CHANNELS];
} Window;

typedef struct {
  float at[LAYERS][TAPS_H][TAPS_W][CHANNELS];
} Weights;

typedef struct {
  index_t image, channel, depth, column;  // of the target
  index_t first_row, end_row;             // the band that this walk answers for
  index_t row;                            // of the window's top
  index_t source_end_row;
  column_mask_t packs_inside;  // a bit for each pack that is not padding
  bool has_layer[LAYERS];
  const global operand_t* layers[LAYERS];  // at the strip's first column, in row 0
} Walk;

INLINE index_t first_channel_of_group(void) { return get_group_id(0) % CHANNEL_BLOCKS * GROUP_CHANNELS; }

// The first source row of the step whose window starts at `row`.
INLINE index_t source_row(index_t row) { return row / PERIOD_H * (PERIOD_H * STEP_H / DIVISOR_H) + START_H; }

// The first position of a tile or band. With spacing, SPACING of them interleave.
INLINE index_t first_position(index_t tile, index_t length, int spacing) {
  const index_t phase = take_digit(&tile, spacing);
  return tile * length * spacing + phase;
}

// A spot numbers a strip, a band of rows, a depth and an image.
INLINE Walk start_walk(const global operand_t* source, index_t channel, index_t spot, const Sizes sizes) {
  Walk walk;
  walk.channel = channel;
  walk.column = first_position(take_digit(&spot, STRIPS), TILE_W, SPACING_W);
  walk.first_row = first_position(take_digit(&spot, BANDS), BAND_ROWS, SPACING_H);
  walk.end_row = min(walk.first_row + BAND_ROWS * SPACING_H, (index_t)TARGET_H);
  walk.depth = take_digit(&spot, TARGET_D);
  walk.image = spot;

  // The window starts above the band, but there is no need for steps that would load nothing but padding.
  walk.row = walk.first_row - WARM_UP_ROWS * SPACING_H;
  NO_UNROLL while (SKIPS_PADDING && walk.row < walk.first_row &&
                   source_row(walk.row + PERIOD_H * SPACING_H) - SPACING_H < 0) {
    walk.row += PERIOD_H * SPACING_H;
  }
  walk.source_end_row = min(source_row(walk.first_row + BAND_ROWS * SPACING_H), (index_t)SOURCE_H);
  walk.source_end_row = max(walk.source_end_row, (index_t)0);

  const index_t column = walk.column * STEP_W / DIVISOR_W + START_W;
  walk.packs_inside = 0;
  UNROLL for (int pack = 0; pack < PACKS; ++pack) {
    walk.packs_inside |= (column_mask_t)is_within(column + pack * PACK_COLUMNS * SPACING_W, SOURCE_W) << pack;
  }
  UNROLL for (int layer = 0; layer < LAYERS; ++layer) {
    const index_t scaled = walk.depth * STEP_D + layer % TAPS_D * TAP_STEP_D + ORIGIN_D, depth = scaled / DIVISOR_D;
    const index_t source_channel = channel / GROUP_TARGETS * GROUP_SOURCES + layer / TAPS_D;
    walk.has_layer[layer] = !HAS_DEPTH || (scaled % DIVISOR_D == 0 && is_within(depth, SOURCE_D));
    walk.layers[layer] = source + OFFSET(SOURCE, walk.image, source_channel, 0, column) + depth * SOURCE_STRIDE_D;
  }
  return walk;
}

// The lines of the step whose window starts at `row`.
INLINE void load_lines(PackedLines* lines, const Walk* walk, index_t row, const Sizes sizes) {
  UNROLL for (int layer = 0; layer < LAYERS; ++layer) {
    UNROLL for (int line = 0; line < LINES; ++line) {
      const index_t at_row = source_row(row) + line * SPACING_H;
      const global operand_t* first = walk->layers[layer] + at_row * SOURCE_STRIDE_H;
      const column_mask_t inside =
          walk->has_layer[layer] && is_within(at_row, walk->source_end_row) ? walk->packs_inside : 0;
      UNROLL for (int pack = 0; pack < PACKS; ++pack) {
        const global SourceBits* at =
            (const global SourceBits*)(first + pack * PACK_COLUMNS * SPACING_W * SOURCE_STRIDE_W);
        lines->packs[layer][line][pack] = inside & (column_mask_t)1 << pack ? *at : (SourceBits)0;
      }
    }
  }
}

INLINE void unpack_lines(Lines* lines, const PackedLines* packed) {
  UNROLL for (int layer = 0; layer < LAYERS; ++layer) {
    UNROLL for (int line = 0; line < LINES; ++line) {
      UNROLL for (int column = 0; column < PACKS * PACK_COLUMNS; ++column) {
        const PACK(operand, SOURCE_VECTOR) pack = {packed->packs[layer][line][column / PACK_COLUMNS]};
        UNROLL for (int channel = 0; channel < CHANNELS; ++channel) {
          lines->at[layer][line][column][channel] =
              operand_to_sum(pack.at[column % PACK_COLUMNS + channel / GROUP_TARGETS]);
        }
      }
    }
  }
}

// Whether a row of the window meets one of this step's lines through a tap.
INLINE bool meets_line(int row, int tap) {
  return READS(H, row, tap) && READ_AT(H, row, tap) >= 0 && READ_AT(H, row, tap) < LINES;
}

// Drops the top TILE_H rows, and as many come in as zeros.
INLINE void move_rows_up(Window* window) {
  UNROLL for (int row = 0; row < WINDOW; ++row) {
    UNROLL for (int column = 0; column < TILE_W; ++column) {
      UNROLL for (int channel = 0; channel < CHANNELS; ++channel) {
        window->at[row][column][channel] =
            row + TILE_H < WINDOW ? window->at[(row + TILE_H) % WINDOW][column][channel] : 0;
      }
    }
  }
}

INLINE void move_window(Window* window, Walk* walk) {
  move_rows_up(window);
  walk->row += TILE_H * SPACING_H;
}

INLINE bool has_row(const Walk* walk, int row) {
  const index_t at = walk->row + row * SPACING_H;
  return at >= walk->first_row && at < walk->end_row;
}

INLINE bool has_column(const Walk* walk, int column, const Sizes sizes) {
  return !RAGGED || walk->column + column * SPACING_W < TARGET_W;
}

// Where a row of the window starts in TARGET or RESIDUAL.
#define ROW_OFFSET(tensor, walk, window_row)                                                                     \
  ((walk)->image * tensor##_STRIDE_N + (walk)->channel * tensor##_STRIDE_C + (walk)->depth * tensor##_STRIDE_D + \
   ((walk)->row + (window_row) * SPACING_H) * tensor##_STRIDE_H + (walk)->column * tensor##_STRIDE_W)
