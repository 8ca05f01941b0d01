// The tiles of a direct weight gradient, and the way of its sums into dw. The geometry is the forward one, so dy
// stands for the result and dw for the factor.
//
// @param TILE_CHANNELS  input channels of a work-group
// @param TILES          tiles of dy, over all images
// @param DY_IS_TURNED   whether dy is staged with its channels and its width exchanged

#include "common/split.cl"
#include "common/store.cl"
#include "tiled/stage.cl"  // @as x_
#include "tiled/stage.cl"  // @as dy_

// An element of dw: the first of a work-group, or one counted from there.
typedef struct {
  index_t group, k, c, z, y, x;
} Weight;

INLINE Corner corner_of(index_t tile, const Sizes sizes) {
  Corner corner = {0};
  corner.x = take_digit(&tile, TILES_W) * TILE_W;
  corner.y = take_digit(&tile, TILES_H) * TILE_H;
  corner.z = HAS_DEPTH ? take_digit(&tile, ROW_EXTENTS.z) : 0;
  corner.image = tile * TILE_IMAGES;
  return corner;
}

INLINE index_t input_depth(Corner tile, Weight block) { return SLOT_D(tile.z, block.z) + FIRST_SLOT_D; }

#if HAS_PAD_MODE
INLINE index_t next_tile(index_t tile, Weight block, const Sizes sizes) { return tile; }
#else
// The first tile from this one on, in steps of SPLITS, whose input is not all padding; or one past the last.
INLINE index_t next_tile(index_t tile, Weight block, const Sizes sizes) {
  while (HAS_DEPTH && tile < TILES && !has_input(input_depth(corner_of(tile, sizes), block), X_EXTENTS.z))
    tile += SPLITS;
  return tile;
}
#endif

// A stage holds the input of a tile, and then its dy. A turned dy has its channels and its width exchanged.
INLINE void stage_tile(Copies* copies, local staged_t* stage, const global operand_t* x, const global operand_t* dy,
                       Corner tile, Weight block, const Sizes sizes) {
  const index_t k = block.group * COLUMNS + block.k;
  const Corner gradient = {tile.image, DY_IS_TURNED ? tile.x : k, tile.z, tile.y, DY_IS_TURNED ? k : tile.x};
  const int planes =
      DY_IS_TURNED ? min(ROW_EXTENTS.x - tile.x, (index_t)TILE_W) : BLOCK_SHARE(COLUMNS, block.k, TILE_COLUMNS);
  dy_stage(copies, stage + X_ELEMENTS, dy, gradient, planes, sizes);

  Corner input = {tile.image, block.group * TERM_CHANNELS + block.c, input_depth(tile, block),
                  tile.y * ROW_STEP_H + FIRST_SLOT_H, tile.x * ROW_STEP_W + FIRST_SLOT_W};
#if HAS_PAD_MODE
  input.z = padded_position(input.z, X_EXTENTS.z);
#endif
#if HAS_PROLOGUE
  input.prologue = tile.prologue;
#endif
  x_stage(copies, stage, x, input, BLOCK_SHARE(TERM_CHANNELS, block.c, TILE_CHANNELS), sizes);
}

// Sums that lie beyond dw are dropped.
INLINE void store_weight(Output output, Weight block, Weight weight, float sum, const Sizes sizes) {
  const index_t k = block.k + weight.k, c = block.c + weight.c;
  if (k >= COLUMNS || c >= TERM_CHANNELS || weight.y >= TAPS_H || weight.x >= TAPS_W) return;
  const index_t column = block.group * COLUMNS + k;
  const index_t at =
      offset_of((index4)(weight.x, weight.y, block.z, 0), FACTOR_STRIDES) + column * FACTOR_COLUMN_STRIDE;
  store_result(output, load_channel(output, 0), at + c * FACTOR_STRIDES.w, 0, sum);
}
