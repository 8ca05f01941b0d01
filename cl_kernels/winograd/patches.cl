// The patches that a tensor is cut into. Each has its transform of points:
//
//   points = matrix_h * patch * transpose(matrix_w)
//
// A work-group takes GROUP_PATCHES patches. Each of its work-items has one column of a patch and one row of points, and
// they meet in local memory, halfway through the transform. With LANES, each patch stands for so many, whose points are
// neighbours: those of neighbouring channels, or of a filter's neighbouring c.
//
// A launch covers SIDE_SLICES slices of tiles from SIDE_FIRST_TILE on. Those from SIDE_TILES on only fill up a slice.
//
// @param SIDE_PATCH_H               elements of a patch in height
// @param SIDE_PATCH_W               elements of a patch in width
// @param SIDE_POINTS_H              points of a patch in height
// @param SIDE_POINTS_W              points of a patch in width
// @param SIDE_MATRIX_H              the matrix from elements to points in height
// @param SIDE_MATRIX_W              the matrix from elements to points in width
// @param SIDE_TILES_H               tiles of an image in height
// @param SIDE_TILES_W               tiles of an image in width
// @param SIDE_STEP_H                from one tile to the next in height
// @param SIDE_STEP_W                from one tile to the next in width
// @param SIDE_TERM_STEP_H           from one of a patch's elements to the next in height
// @param SIDE_TERM_STEP_W           from one of a patch's elements to the next in width
// @param SIDE_ORIGIN_H              where the first patch starts in height
// @param SIDE_ORIGIN_W              where the first patch starts in width
// @param SIDE_CHANNELS              channels of the tensor; of a filter, its k
// @param SIDE_DEPTH                 depth of the tensor
// @param SIDE_HEIGHT                height of the tensor
// @param SIDE_WIDTH                 width of the tensor
// @param SIDE_STRIDES               the tensor's strides, as (w, h, d, image); a filter's images are its c
// @param SIDE_CHANNEL_STRIDE        from one channel of the tensor to the next
// @param SIDE_ROWS_ARE_DENSE        whether the tensor's elements are neighbours in width
// @param SIDE_TILES                 tiles of all images
// @param SIDE_FIRST_TILE            the first tile of this launch
// @param SIDE_SLICES                slices of this launch
// @param SIDE_SLICE_TILES           tiles of a slice
// @param SIDE_CHANNELS_ARE_FASTEST  whether the points of neighbouring channels are neighbours
// @param SIDE_POINT_STRIDE          from one point of a patch to the next
// @param SIDE_POINTS_STRIDES        the points' strides, as (tile, slice, depth, channel)
// @param SIDE_REPEATS               whether the tensor has a padding mode

#include "common/input.cl"
#if SIDE_REPEATS
#include "common/pad_mode.cl"
#endif
#include "winograd/lines.cl"

constant float side_matrix_h[SIDE_POINTS_H * SIDE_PATCH_H] = SIDE_MATRIX_H;
constant float side_matrix_w[SIDE_POINTS_W * SIDE_PATCH_W] = SIDE_MATRIX_W;

// From one lane's elements to the next's, in the tensor.
#define SIDE_LANE_STRIDE (SIDE_CHANNELS_ARE_FASTEST ? SIDE_CHANNEL_STRIDE : SIDE_STRIDES.w)

// Neighbouring patches have neighbouring points.
INLINE Patch side_find_patch(index_t index, const Sizes sizes) {
  Patch patch;
  if (SIDE_CHANNELS_ARE_FASTEST) patch.channel = take_digit(&index, SIDE_CHANNELS);
  const index_t place = take_digit(&index, SIDE_SLICE_TILES);
  const index_t slice = take_digit(&index, SIDE_SLICES);
  patch.depth = take_digit(&index, SIDE_DEPTH);
  if (!SIDE_CHANNELS_ARE_FASTEST) patch.channel = take_digit(&index, SIDE_CHANNELS);
  patch.points_at = index > 0 ? -1 : offset_of((index4)(place, slice, patch.depth, patch.channel), SIDE_POINTS_STRIDES);

  index_t tile = SIDE_FIRST_TILE + slice * SIDE_SLICE_TILES + place;
  patch.exists = tile < SIDE_TILES && index == 0;
  patch.x = tile_start(take_digit(&tile, SIDE_TILES_W), SIDE_STEP_W, SIDE_TERM_STEP_W) + SIDE_ORIGIN_W;
  patch.y = tile_start(take_digit(&tile, SIDE_TILES_H), SIDE_STEP_H, SIDE_TERM_STEP_H) + SIDE_ORIGIN_H;
  patch.image = patch.exists ? tile : 0;
  return patch;
}

INLINE void side_list_patches(local Patch* patches, index_t group, const Sizes sizes) {
  const int item = get_local_id(0);
  if (item < GROUP_PATCHES) patches[item] = side_find_patch((group * GROUP_PATCHES + item) * LANES, sizes);
}

// This work-item's patch and column, such that its neighbours have the neighbouring elements.
INLINE int2 side_own_column(void) {
  const uint item = get_local_id(0);
  return SIDE_ROWS_ARE_DENSE ? (int2)(item / SIDE_PATCH_W, item % SIDE_PATCH_W)
                             : (int2)(item % GROUP_PATCHES, item / GROUP_PATCHES);
}

INLINE bool side_has_column(void) { return get_local_id(0) < GROUP_PATCHES * SIDE_PATCH_W; }

// In local memory. The odd pitch avoids bank conflicts.
INLINE int side_halfway_place(int patch, int y, int column) {
  return (y * GROUP_PATCHES + patch) * (SIDE_PATCH_W | 1) + column;
}

INLINE index4 side_position(Patch patch, int row, int column, const Sizes sizes) {
#if SIDE_REPEATS
  return (index4)(padded_position(patch.x + column * SIDE_TERM_STEP_W, SIDE_WIDTH),
                  padded_position(patch.y + row * SIDE_TERM_STEP_H, SIDE_HEIGHT), patch.depth, patch.image);
#else
  return (index4)(patch.x + column * SIDE_TERM_STEP_W, patch.y + row * SIDE_TERM_STEP_H, patch.depth, patch.image);
#endif
}

INLINE bool side_contains(Patch patch, index4 position, const Sizes sizes) {
  return patch.exists & has_input(position.x, SIDE_WIDTH) & has_input(position.y, SIDE_HEIGHT);
}
