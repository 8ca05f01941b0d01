// Transforms the products back, with the transposed matrices, and stores the patches through the epilogue. A filter
// gradient's points are the sum of ADDENDS copies, one for each slice of the images' tiles.

INLINE void transform_row(local float* halfway, const local Patch* patches, const global float* from,
                          const Sizes sizes) {
  const int patch = (uint)get_local_id(0) % GROUP_PATCHES, y = (uint)get_local_id(0) / GROUP_PATCHES;
  if (y >= SIDE_POINTS_H || !patches[patch].exists) return;
  index_t at = patches[patch].points_at + y * SIDE_POINTS_W * SIDE_POINT_STRIDE;
  float points[MOST_POINTS], elements[MOST_POINTS];
  FOR_EACH(x, SIDE_POINTS_W) points[x] = from[at + x * SIDE_POINT_STRIDE];
#pragma unroll 2
  for (int addend = 1; addend < ADDENDS; ++addend) {
    at += SIDE_POINTS_STRIDES.y;
    FOR_EACH(x, SIDE_POINTS_W) points[x] += from[at + x * SIDE_POINT_STRIDE];
  }
  line_from_points(elements, points, side_matrix_w, SIDE_POINTS_W, SIDE_PATCH_W);
  FOR_EACH(column, SIDE_PATCH_W) halfway[side_halfway_place(patch, y, column)] = elements[column];
}

INLINE void store_column(Output output, const local float* halfway, const local Patch* patches, const Sizes sizes) {
  const int2 own = side_own_column();
  if (!side_has_column() || !patches[own.x].exists) return;
  const Patch patch = patches[own.x];
  const Channel channel = load_channel(output, patch.channel);
  float points[MOST_POINTS], elements[MOST_POINTS];
  FOR_EACH(y, SIDE_POINTS_H) points[y] = halfway[side_halfway_place(own.x, y, own.y)];
  line_from_points(elements, points, side_matrix_h, SIDE_POINTS_H, SIDE_PATCH_H);
  FOR_EACH(row, SIDE_PATCH_H) {
    const index4 position = side_position(patch, row, own.y);
    if (!side_contains(patch, position, sizes)) continue;
    store_result(output, channel, offset_of(position, SIDE_STRIDES) + patch.channel * SIDE_CHANNEL_STRIDE,
                 offset_of(position, RESIDUAL_STRIDES) + patch.channel * RESIDUAL_CHANNEL_STRIDE, elements[row]);
  }
}

KERNEL winograd_from_points(BUFFER(const float, points), OUTPUT_PARAMETERS, const Sizes sizes) {
  local Patch patches[GROUP_PATCHES];
  local float halfway[HALFWAY_FLOATS];
  const Output output = OUTPUT_FROM_PARAMETERS;
  side_list_patches(patches, get_group_id(0), sizes);
  barrier(CLK_LOCAL_MEM_FENCE);
  transform_row(halfway, patches, points + points_offset, sizes);
  barrier(CLK_LOCAL_MEM_FENCE);
  store_column(output, halfway, patches, sizes);
}
