// The walk, in which a work-item goes down a strip of the image. It has all that it needs in registers.
//
// Each step loads LINES new rows of the source, which meet a window of WINDOW rows of the result. Then the window moves
// on by TILE_H rows. So a walk loads and converts each element once. Under dilation, a work-item takes results that are
// SPACING apart, which share their sources as neighbours otherwise do.
//
// A layer is one of the planes that feed a result: there is one for each source channel of the group and each tap in
// depth, so just one in a plain depthwise convolution. For dot products, four source channels make one layer.
//
// @param HAS_DEPTH       whether a layer can lie in the padding, or between the elements
// @param CHANNELS        channels of a work-item
// @param IMAGES          images of a work-item, which then has one channel
// @param ACROSS_IMAGES   whether neighbouring work-items take neighbouring images, and not strips
// @param NUMBER_TYPE     of the terms and sums
// @param LAYER_SOURCES   source channels of a layer
// @param PIXEL_TERMS     terms that a work-item has of one pixel
// @param PIXEL_SUMS      and its sums
// @param MEETS_GAPS      whether the padding must be multiplied too
// @param CHANNEL_LANES   work-items of a work-group that lie side by side in the channels
// @param CHANNEL_BLOCKS  work-groups that lie side by side in the channels
// @param TILE_H          rows of the result that a step finishes
// @param TILE_W          width of a strip
// @param SPACING_H       from one of a work-item's rows to the next
// @param SPACING_W       from one of a work-item's columns to the next
// @param LINES           rows of the source that a step loads
// @param SPAN            columns of the source that a strip reads
// @param WINDOW          rows of the result that a step's lines meet
// @param WARM_UP_ROWS    rows above its band at which a walk starts
// @param SKIPS_PADDING   whether a walk skips warm-up steps that would load only padding
// @param SOURCE_PACK     elements of the source in one access: neighbouring channels, images or columns
// @param PACK_COLUMNS    columns in that
// @param RESULT_PACK     elements of the result in one access
// @param COLUMN_MASK     a type with a bit for each pack of a line
// @param RAGGED          whether the last strip may pass the image's edge
// @param STRIPS          strips of an image
// @param BANDS           bands of an image
// @param BAND_ROWS       rows of a band
// @param SPOTS           strips of all bands, depths and images

#include "grouped/stencil.cl"

#define LAYERS (GROUP_SOURCES / LAYER_SOURCES * TAPS_D)
#define SPOT_LANES (GROUP_SIZE / CHANNEL_LANES)
#define GROUP_CHANNELS (CHANNEL_LANES * CHANNELS)
#define PIXEL_RESULTS (CHANNELS * IMAGES)
#define PACKS CEIL_DIV(SPAN, PACK_COLUMNS)
#define RESULT_PACK_COLUMNS (PIXEL_RESULTS > 1 ? 1 : RESULT_PACK)

typedef NUMBER_TYPE number_t;
typedef BITS(operand, SOURCE_PACK) SourceBits;
typedef COLUMN_MASK ColumnMask;

typedef struct {
  SourceBits packs[LAYERS][LINES][PACKS];
#if HAS_PROLOGUE
  ColumnMask inside[LAYERS][LINES];  // a bit for each pack that is no gap
#endif
} PackedLines;

typedef struct {
  number_t at[LAYERS][LINES][PACKS * PACK_COLUMNS][PIXEL_TERMS];
} Lines;

typedef struct {
  number_t at[WINDOW][TILE_W][PIXEL_SUMS];
} Window;

typedef struct {
  float at[LAYERS][TAPS_H][TAPS_W][CHANNELS];
} Weights;

typedef struct {
  index_t image, channel, depth, column;  // of the result
  index_t first_row, end_row;             // the band that this walk answers for
  index_t row;                            // of the window's top
  index_t source_end_row;
#if HAS_BYTES
  int source_zero;
#endif
  ColumnMask packs_inside;  // a bit for each pack that is not padding
  bool has_layer[LAYERS];
  const global operand_t* layers[LAYERS];  // at the strip's first column, in row 0
#if HAS_PAD_MODE
  index_t pack_offsets[PACKS];  // from there. A pack is one column
#endif
#if HAS_PROLOGUE
  Affine affines[LAYERS][SOURCE_PACK];
#endif
} Walk;

INLINE index_t first_channel_of_group(const Sizes sizes) { return get_group_id(0) % CHANNEL_BLOCKS * GROUP_CHANNELS; }

// The first source row of the step whose window starts at `row`.
INLINE index_t source_row(index_t row) { return row / PERIOD_H * ADVANCE_H + FIRST_SLOT_H; }

// The first position of a tile or band. With spacing, SPACING of them interleave.
INLINE index_t first_position(index_t tile, index_t length, int spacing) {
  const index_t phase = take_digit(&tile, spacing);
  return tile * length * spacing + phase;
}

// A spot numbers a strip, a band of rows, a depth and the images.
INLINE Walk start_walk(const global operand_t* source, index_t channel, index_t spot, const Sizes sizes) {
  Walk walk;
  walk.channel = channel;
  if (ACROSS_IMAGES) walk.image = take_digit(&spot, RESULT_EXTENTS.w / IMAGES) * IMAGES;
  walk.column = first_position(take_digit(&spot, STRIPS), TILE_W, SPACING_W);
  walk.first_row = first_position(take_digit(&spot, BANDS), BAND_ROWS, SPACING_H);
  walk.end_row = min(walk.first_row + BAND_ROWS * SPACING_H, (index_t)RESULT_EXTENTS.y);
  walk.depth = take_digit(&spot, RESULT_EXTENTS.z);
  if (!ACROSS_IMAGES) walk.image = spot;

  // The window starts above the band, but there is no need for steps that would load nothing but padding.
  walk.row = walk.first_row - WARM_UP_ROWS * SPACING_H;
  NO_UNROLL while (SKIPS_PADDING && walk.row < walk.first_row &&
                   source_row(walk.row + PERIOD_H * SPACING_H) - SPACING_H < 0) {
    walk.row += PERIOD_H * SPACING_H;
  }
#if HAS_PAD_MODE
  walk.source_end_row = source_row(walk.first_row + BAND_ROWS * SPACING_H);
#else
  walk.source_end_row = min(source_row(walk.first_row + BAND_ROWS * SPACING_H), (index_t)SOURCE_EXTENTS.y);
  walk.source_end_row = max(walk.source_end_row, (index_t)0);
#endif

  const index_t column = walk.column * ROW_STEP_W / DIVISOR_W + FIRST_SLOT_W;
#if HAS_PAD_MODE
  walk.packs_inside = ~(ColumnMask)0;
  UNROLL for (int pack = 0; pack < PACKS; ++pack) {
    walk.pack_offsets[pack] =
        (padded_position(column + pack * SPACING_W, SOURCE_EXTENTS.x) - column) * SOURCE_STRIDES.x;
  }
#else
  walk.packs_inside = 0;
  UNROLL for (int pack = 0; pack < PACKS; ++pack) {
    walk.packs_inside |= (ColumnMask)has_input(column + pack * PACK_COLUMNS * SPACING_W, SOURCE_EXTENTS.x) << pack;
  }
#endif
  UNROLL for (int layer = 0; layer < LAYERS; ++layer) {
#if HAS_PAD_MODE
    const index_t depth = padded_position(SLOT_D(walk.depth, layer % TAPS_D) + FIRST_SLOT_D, SOURCE_EXTENTS.z);
#else
    const index_t depth = SLOT_D(walk.depth, layer % TAPS_D) + FIRST_SLOT_D;
#endif
    const index_t source_channel = channel / GROUP_RESULTS * GROUP_SOURCES + layer / TAPS_D * LAYER_SOURCES;
    walk.has_layer[layer] = !HAS_DEPTH || (MEETS_D(walk.depth, layer % TAPS_D) && has_input(depth, SOURCE_EXTENTS.z));
    walk.layers[layer] = source + SOURCE_OFFSET(walk.image, source_channel, 0, column) + depth * SOURCE_STRIDES.z;
  }
  return walk;
}

// Whether a step that starts now may add to the sums.
INLINE bool has_lines(const Walk* walk, const Sizes sizes) {
  return walk->row < walk->end_row && (MEETS_GAPS || source_row(walk->row) < SOURCE_EXTENTS.y);
}

#if IS_QUANTISED
INLINE SourceBits gap_of(const Walk* walk) {
  PACK(operand, SOURCE_PACK) gap = {(SourceBits)INPUT_GAP};
  UNROLL for (int i = 0; i < SOURCE_PACK; ++i) gap.at[i] = as_char((uchar)walk->source_zero);
  return BITS_OF(gap);
}
#endif

// The lines of the step whose window starts at `row`.
INLINE void load_lines(PackedLines* lines, const Walk* walk, index_t row, const Sizes sizes) {
#if IS_QUANTISED
  const SourceBits gap = gap_of(walk);
#else
  const SourceBits gap = INPUT_GAP;
#endif
  UNROLL for (int layer = 0; layer < LAYERS; ++layer) {
    UNROLL for (int line = 0; line < LINES; ++line) {
      const index_t at_row = source_row(row) + line * SPACING_H;
#if HAS_PAD_MODE
      const global operand_t* first =
          walk->layers[layer] + padded_position(at_row, SOURCE_EXTENTS.y) * SOURCE_STRIDES.y;
      const ColumnMask inside = walk->has_layer[layer] && at_row < walk->source_end_row ? walk->packs_inside : 0;
#else
      const global operand_t* first = walk->layers[layer] + at_row * SOURCE_STRIDES.y;
      const ColumnMask inside =
          walk->has_layer[layer] && has_input(at_row, walk->source_end_row) ? walk->packs_inside : 0;
#endif
#if HAS_PROLOGUE
      lines->inside[layer][line] = inside;
#endif
      UNROLL for (int pack = 0; pack < PACKS; ++pack) {
#if HAS_PAD_MODE
        const global operand_t* at = first + walk->pack_offsets[pack];
#else
        const global operand_t* at = first + pack * PACK_COLUMNS * SPACING_W * SOURCE_STRIDES.x;
#endif
        lines->packs[layer][line][pack] = inside & (ColumnMask)1 << pack ? *(const global SourceBits*)at : gap;
      }
    }
  }
}

// Whether a row of the window meets one of this step's lines through a tap.
INLINE bool meets_line(int row, int tap) {
  return MEETS_H(row, tap) && SLOT_H(row, tap) >= 0 && SLOT_H(row, tap) < LINES;
}

// Drops the top TILE_H rows, and as many come in as zeros.
INLINE void move_rows_up(Window* window) {
  UNROLL for (int row = 0; row < WINDOW; ++row) {
    UNROLL for (int column = 0; column < TILE_W; ++column) {
      UNROLL for (int i = 0; i < PIXEL_SUMS; ++i) {
        window->at[row][column][i] = row + TILE_H < WINDOW ? window->at[(row + TILE_H) % WINDOW][column][i] : 0;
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
  return !RAGGED || walk->column + column * SPACING_W < RESULT_EXTENTS.x;
}

// Where a row of the window starts in the result or the residual.
#define ROW_OFFSET(strides, channel_stride, walk, window_row)                                 \
  ((walk)->image * strides.w + (walk)->channel * channel_stride + (walk)->depth * strides.z + \
   ((walk)->row + (window_row) * SPACING_H) * strides.y + (walk)->column * strides.x)
