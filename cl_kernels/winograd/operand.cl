// The two halves of an operand's transform. Elements outside it count as zero.

#include "winograd/patches.cl"  // @as side_

INLINE void side_transform_column(local float* halfway, const local Patch* patches, const global float* tensor,
                                  const Sizes sizes) {
  if (!side_has_column()) return;
  const int2 own = side_own_column();
  const Patch patch = patches[own.x];
  float elements[MOST_POINTS], points[MOST_POINTS];
  FOR_EACH(row, SIDE_PATCH_H) {
    const index4 position = side_position(patch, row, own.y, sizes);
    const index_t at = offset_of(position, SIDE_STRIDES) + patch.channel * SIDE_CHANNEL_STRIDE;
    elements[row] = side_contains(patch, position, sizes) ? tensor[at] : INPUT_GAP;
  }
  line_to_points(points, elements, side_matrix_h, SIDE_POINTS_H, SIDE_PATCH_H);
  FOR_EACH(y, SIDE_POINTS_H) halfway[side_halfway_place(own.x, y, own.y)] = points[y];
}

INLINE void side_transform_row(global float* to, const local float* halfway, const local Patch* patches,
                               const Sizes sizes) {
  const int patch = (uint)get_local_id(0) % GROUP_PATCHES, y = (uint)get_local_id(0) / GROUP_PATCHES;
  const index_t at = patches[patch].points_at;
  if (y >= SIDE_POINTS_H || at < 0) return;
  float elements[MOST_POINTS], points[MOST_POINTS];
  FOR_EACH(column, SIDE_PATCH_W) elements[column] = halfway[side_halfway_place(patch, y, column)];
  line_to_points(points, elements, side_matrix_w, SIDE_POINTS_W, SIDE_PATCH_W);
  FOR_EACH(x, SIDE_POINTS_W) to[at + (y * SIDE_POINTS_W + x) * SIDE_POINT_STRIDE] = points[x];
}
