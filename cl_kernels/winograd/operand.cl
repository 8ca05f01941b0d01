// The two halves of an operand's transform. Elements outside it count as zero.
//
// @param SIDE_VECTOR   lanes that are read at once
// @param SIDE_CHANGES  whether the operand has a prologue

#include "common/prologue.cl"
#include "winograd/patches.cl"  // @as side_

INLINE line_t side_read_lanes(const global operand_t* tensor, index_t at, bool exists, const Sizes sizes) {
  float values[LANES];
  UNROLL for (int lane = 0; lane < LANES; lane += SIDE_VECTOR) {
    PACK(operand, SIDE_VECTOR) read;
    LOAD_INPUT(BITS_OF(read), SIDE_VECTOR, tensor + (at + lane * SIDE_LANE_STRIDE), exists);
    UNROLL for (int i = 0; i < SIDE_VECTOR; ++i) values[lane + i] = input_value(read.at[i]);
  }
  return LOAD_VECTOR(values);
}

#if SIDE_CHANGES
// The lanes are channels. All are read before the first is changed, so that the reads overlap.
INLINE void side_change_column(line_t* elements, Prologue prologue, Patch patch, int column, const Sizes sizes) {
  if (!patch.exists) return;  // an empty batch has no scales to read
  Affine affines[LANES];
  load_affines(affines, LANES, prologue, patch.image, patch.channel);
  FOR_EACH(row, SIDE_PATCH_H) {
    float values[LANES];
    STORE_VECTOR(elements[row], values);
    UNROLL for (int lane = 0; lane < LANES; ++lane) values[lane] = changed_value(values[lane], affines[lane]);
    if (side_contains(patch, side_position(patch, row, column, sizes), sizes)) elements[row] = LOAD_VECTOR(values);
  }
}
#endif

INLINE void side_transform_column(local line_t* halfway, const local Patch* patches, const global operand_t* tensor,
#if SIDE_CHANGES
                                  Prologue prologue,
#endif
                                  const Sizes sizes) {
  if (!side_has_column()) return;
  const int2 own = side_own_column();
  const Patch patch = patches[own.x];
  line_t elements[MOST_POINTS], points[MOST_POINTS];
  FOR_EACH(row, SIDE_PATCH_H) {
    const index4 position = side_position(patch, row, own.y, sizes);
    const index_t at = offset_of(position, SIDE_STRIDES) + patch.channel * SIDE_CHANNEL_STRIDE;
    elements[row] = side_read_lanes(tensor, at, side_contains(patch, position, sizes), sizes);
  }
#if SIDE_CHANGES
  side_change_column(elements, prologue, patch, own.y, sizes);
#endif
  line_to_points(points, elements, side_matrix_h, SIDE_POINTS_H, SIDE_PATCH_H);
  FOR_EACH(y, SIDE_POINTS_H) halfway[side_halfway_place(own.x, y, own.y)] = points[y];
}

INLINE void side_transform_row(global float* to, const local line_t* halfway, const local Patch* patches,
                               const Sizes sizes) {
  const int patch = (uint)get_local_id(0) % GROUP_PATCHES, y = (uint)get_local_id(0) / GROUP_PATCHES;
  const index_t at = patches[patch].points_at;
  if (y >= SIDE_POINTS_H || at < 0) return;
  line_t elements[MOST_POINTS], points[MOST_POINTS];
  FOR_EACH(column, SIDE_PATCH_W) elements[column] = halfway[side_halfway_place(patch, y, column)];
  line_to_points(points, elements, side_matrix_w, SIDE_POINTS_W, SIDE_PATCH_W);
  FOR_EACH(x, SIDE_POINTS_W) * (global line_t*)(to + (at + (y * SIDE_POINTS_W + x) * SIDE_POINT_STRIDE)) = points[x];
}
