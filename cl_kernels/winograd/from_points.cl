// Transforms the products back, and stores the patches through the epilogue. The matrices are transposed. A filter
// gradient's points are the sum of ADDENDS copies, one for each slice of the images' tiles.
//
// @param ADDENDS                  copies of the points that are added up
// @param RESIDUAL_STRIDES         the residual's strides, as (w, h, d, image)
// @param RESIDUAL_CHANNEL_STRIDE  from one channel of the residual to the next
// @param IS_SHUFFLED              whether the result is shuffled

#if IS_SHUFFLED
#include "common/shuffle.cl"
#endif
#include "common/store.cl"
#include "winograd/patches.cl"  // @as result_

#define RESIDUAL_LANE_STRIDE (RESULT_CHANNELS_ARE_FASTEST ? RESIDUAL_CHANNEL_STRIDE : RESIDUAL_STRIDES.w)

INLINE line_t point_at(const global float* points, index_t at) { return *(const global line_t*)(points + at); }

INLINE void transform_row(local line_t* halfway, const local Patch* patches, const global float* from,
                          const Sizes sizes) {
  const int patch = (uint)get_local_id(0) % GROUP_PATCHES, y = (uint)get_local_id(0) / GROUP_PATCHES;
  if (y >= RESULT_POINTS_H || !patches[patch].exists) return;
  index_t at = patches[patch].points_at + y * RESULT_POINTS_W * RESULT_POINT_STRIDE;
  line_t points[MOST_POINTS], elements[MOST_POINTS];
  FOR_EACH(x, RESULT_POINTS_W) points[x] = point_at(from, at + x * RESULT_POINT_STRIDE);
#pragma unroll 2
  for (int addend = 1; addend < ADDENDS; ++addend) {
    at += RESULT_POINTS_STRIDES.y;
    FOR_EACH(x, RESULT_POINTS_W) points[x] += point_at(from, at + x * RESULT_POINT_STRIDE);
  }
  line_from_points(elements, points, result_matrix_w, RESULT_POINTS_W, RESULT_PATCH_W);
  FOR_EACH(column, RESULT_PATCH_W) halfway[result_halfway_place(patch, y, column)] = elements[column];
}

INLINE void store_column(Output output, const local line_t* halfway, const local Patch* patches, const Sizes sizes) {
  const int2 own = result_own_column();
  if (!result_has_column() || !patches[own.x].exists) return;
  const Patch patch = patches[own.x];
  Channel channels[LANES];
  UNROLL for (int lane = 0; lane < LANES; ++lane) {
    channels[lane] = load_channel(output, patch.channel + (RESULT_CHANNELS_ARE_FASTEST ? lane : 0));
  }
  line_t points[MOST_POINTS], elements[MOST_POINTS];
  FOR_EACH(y, RESULT_POINTS_H) points[y] = halfway[result_halfway_place(own.x, y, own.y)];
  line_from_points(elements, points, result_matrix_h, RESULT_POINTS_H, RESULT_PATCH_H);
  FOR_EACH(row, RESULT_PATCH_H) {
    const index4 position = result_position(patch, row, own.y, sizes);
    if (!result_contains(patch, position, sizes)) continue;
    const index_t at = offset_of(position, RESULT_STRIDES) + patch.channel * RESULT_CHANNEL_STRIDE;
    const index_t residual_at = offset_of(position, RESIDUAL_STRIDES) + patch.channel * RESIDUAL_CHANNEL_STRIDE;
    float sums[LANES];
    STORE_VECTOR(elements[row], sums);
    UNROLL for (int lane = 0; lane < LANES; lane += RESULT_VECTOR) {
#if IS_SHUFFLED
      store_result(output, channels[lane], at + SHUFFLED_OFFSET(patch.channel + lane),
                   residual_at + SHUFFLED_RESIDUAL_OFFSET(patch.channel + lane), sums[lane]);
#else
      store_results(output, channels + lane, 1, at + lane * RESULT_LANE_STRIDE,
                    residual_at + lane * RESIDUAL_LANE_STRIDE, sums + lane);
#endif
    }
  }
}

KERNEL winograd_from_points(BUFFER(const float, points), OUTPUT_PARAMETERS, const Sizes sizes) {
  local Patch patches[GROUP_PATCHES];
  local line_t halfway[HALFWAY_VALUES];
  const Output output = OUTPUT_FROM_PARAMETERS;
  result_list_patches(patches, get_group_id(0), sizes);
  barrier(CLK_LOCAL_MEM_FENCE);
  transform_row(halfway, patches, points + points_offset, sizes);
  barrier(CLK_LOCAL_MEM_FENCE);
  store_column(output, halfway, patches, sizes);
}
