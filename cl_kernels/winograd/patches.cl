// A tensor is cut into patches of PATCH_H x PATCH_W elements, one for each tile, channel and depth, and a work-item
// takes one patch. Its transform has POINTS_H x POINTS_W points:
//
//   points = kMatrixH * patch * transpose(kMatrixW)
//
// A launch covers SLICES slices of SLICE_TILES tiles from FIRST_TILE on. Tiles from TILES on only fill up a slice.

constant float kMatrixH[POINTS_H][PATCH_H] = MATRIX_H;
constant float kMatrixW[POINTS_W][PATCH_W] = MATRIX_W;

typedef struct {
  index4 corner;  // w, h, d and the outer index
  index_t channel;
  index_t points_at;  // in the transformed tensor
  int exists;
} Patch;

// A dilated layer is `dilation` interleaved dense ones along each axis, whose tiles take turns.
INLINE index_t tile_start(index_t tile, int step, int dilation) {
  return tile / dilation * dilation * step + tile % dilation;
}

// Neighbouring work-items have neighbouring points.
INLINE Patch find_patch(index_t rest, const Sizes sizes) {
  Patch patch;
  if (CHANNELS_ARE_FASTEST) patch.channel = take_digit(&rest, CHANNELS);
  const index_t place = take_digit(&rest, SLICE_TILES);
  const index_t slice = take_digit(&rest, SLICES);
  patch.corner.z = take_digit(&rest, DEPTH);
  if (!CHANNELS_ARE_FASTEST) patch.channel = take_digit(&rest, CHANNELS);
  patch.points_at = offset_of((index4)(place, slice, patch.corner.z, patch.channel), POINTS_STRIDES);

  index_t tile = FIRST_TILE + slice * SLICE_TILES + place;
  patch.exists = tile < TILES && rest == 0;
  patch.corner.x = tile_start(take_digit(&tile, TILES_W), STEP_W, DILATION_W) + ORIGIN_W;
  patch.corner.y = tile_start(take_digit(&tile, TILES_H), STEP_H, DILATION_H) + ORIGIN_H;
  patch.corner.w = patch.exists ? tile : 0;
  return patch;
}

INLINE index4 position_in(Patch patch, int row, int column) {
  return patch.corner + (index4)(column * DILATION_W, row * DILATION_H, 0, 0);
}

INLINE bool is_inside(index4 position, const Sizes sizes) {
  return (unsigned_index_t)position.x < (unsigned_index_t)WIDTH &&
         (unsigned_index_t)position.y < (unsigned_index_t)HEIGHT;
}

// The weight is a constant, so a zero costs nothing.
INLINE float add_product(float sum, float weight, float value) { return weight == 0.0f ? sum : sum + weight * value; }
