// The tiles of y or dx, and how their pixels are stored. A pixel is an index4 of (w, h, d, image).
//
// @param FOLDED         whether a tile's rows are successive pieces of a one-dimensional image
// @param FOLDS_PADDING  whether it is bwd-data with a padding mode

#include "common/store.cl"
#include "tiled/basics.cl"
#if FOLDS_PADDING
// @param TILES_START  how far before the image the tiles begin
#include "common/pad_fold.cl"
#endif

// The output as seen from a pixel and a channel. Offsets from there are the same for all work-items.
INLINE Output output_from(Output output, index4 pixel, index_t channel, const Sizes sizes) {
  output.result += offset_of(pixel, RESULT_STRIDES) + channel * RESULT_COLUMN_STRIDE;
#if HAS_RESIDUAL
  output.residual += offset_of(pixel, RESIDUAL_STRIDES) + channel * RESIDUAL_COLUMN_STRIDE;
#endif
  return output;
}

// As store_results, at a pixel and a channel. `output` is seen from the channel `first`.
INLINE void store_at(Output output, const Channel* channels, int channel_step, index4 pixel, index_t first, int channel,
                     const float* sums, const Sizes sizes) {
#if IS_SHUFFLED
  output.result += RESULT_COLUMN(first + channel);
  if (HAS_RESIDUAL) output.residual += RESIDUAL_COLUMN(first + channel);
#endif
  store_results(output, channels, channel_step, offset_of(pixel, RESULT_STRIDES) + channel * RESULT_COLUMN_STRIDE,
                offset_of(pixel, RESIDUAL_STRIDES) + channel * RESIDUAL_COLUMN_STRIDE, sums);
}

// Calls `store` with `output` and the other arguments. The usual case, beta = 0, gets code with no test of beta in it.
#define STORE_BY_BETA(store, output, sums, corner, channel, sizes) \
  if (output.beta == 0.0f) {                                       \
    Output overwriting = output;                                   \
    overwriting.beta = 0.0f;                                       \
    store(overwriting, sums, corner, channel, sizes);              \
  } else {                                                         \
    store(output, sums, corner, channel, sizes);                   \
  }

// The way to a tile's next row. The rows of a one-dimensional tile are pieces of the image, TILE_W apart.
#define NEXT_ROW (FOLDED ? (index4)(TILE_W, 0, 0, 0) : (index4)(0, 1, 0, 0))

// The first pixel of a tile of the result.
INLINE index4 corner_of(index_t tile, const Sizes sizes) {
  index4 corner;
  corner.x = take_digit(&tile, TILES_W) * (FOLDED ? TILE_H * TILE_W : TILE_W);
  corner.y = take_digit(&tile, TILES_H) * TILE_H;
  corner.z = HAS_DEPTH ? take_digit(&tile, ROW_EXTENTS.z) : 0;
  corner.w = tile * TILE_IMAGES;
#if FOLDS_PADDING
  const index4 box = (index4)(FOLDED ? TILE_H * TILE_W : TILE_W, TILE_H, 1, 1);
  corner = spread_edges(corner / box, TILES_W) * box - TILES_START;
#endif
  return corner;
}

// The depth of the source that a pixel meets through a depth tap, or -1 if there is none.
INLINE index_t source_depth(index4 pixel, int tap, const Sizes sizes) {
  if (!HAS_DEPTH) return 0;
  const index_t depth = SLOT_D(pixel.z, tap) + FIRST_SLOT_D;
#if HAS_PAD_MODE
  return MEETS_D(pixel.z, tap) ? padded_position(depth, SOURCE_EXTENTS.z) : -1;
#else
  return MEETS_D(pixel.z, tap) && has_input(depth, SOURCE_EXTENTS.z) ? depth : -1;
#endif
}

// Where slot 0 of the window lies in the source, for a pixel that is a multiple of the period.
INLINE Corner source_corner(index4 pixel, index_t channel, index_t depth) {
  const Corner corner = {pixel.w, channel, depth, pixel.y / PERIOD_H * ADVANCE_H + FIRST_SLOT_H,
                         pixel.x / PERIOD_W * ADVANCE_W + FIRST_SLOT_W};
  return corner;
}
