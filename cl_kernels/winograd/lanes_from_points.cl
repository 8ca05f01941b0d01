// Transforms the products back on a CPU, and stores them through the epilogue. A work-item takes all channels of one
// tile at one depth.
//
// @param STORES_VECTORS           whether a vector of channels is converted and stored as a whole
// @param RESIDUAL_STRIDES         the residual's strides, as (w, h, d, image)
// @param RESIDUAL_CHANNEL_STRIDE  from one channel of the residual to the next
// @param IS_SHUFFLED              whether the result is shuffled

#if IS_SHUFFLED
#include "common/shuffle.cl"
#endif
#include "common/store.cl"
#include "winograd/lanes.cl"
#if STORES_VECTORS
#include "common/store_vector.cl"
#endif

INLINE void patch_from_points(line_t sums[OWN_PATCH_H][OWN_PATCH_W], const global float* from, const Sizes sizes) {
  line_t halfway[OWN_PATCH_H][OWN_POINTS_W], points[MOST_POINTS], elements[MOST_POINTS];
  NO_UNROLL for (int x = 0; x < OWN_POINTS_W; ++x) {
    FOR_EACH(y, OWN_POINTS_H) points[y] = LOAD_VECTOR(from + (y * OWN_POINTS_W + x) * OWN_POINT_STRIDE);
    line_from_points(elements, points, own_matrix_h, OWN_POINTS_H, OWN_PATCH_H);
    FOR_EACH(row, OWN_PATCH_H) halfway[row][x] = elements[row];
  }
  NO_UNROLL for (int row = 0; row < OWN_PATCH_H; ++row) {
    line_from_points(elements, halfway[row], own_matrix_w, OWN_POINTS_W, OWN_PATCH_W);
    FOR_EACH(column, OWN_PATCH_W) sums[row][column] = elements[column];
  }
}

WIDE_VECTORS KERNEL winograd_lanes_from_points(BUFFER(const float, points), OUTPUT_PARAMETERS, const Sizes sizes) {
  const Output output = OUTPUT_FROM_PARAMETERS;
  const Patch patch = own_find_patch(get_group_id(0) * OWN_CHANNELS, sizes);
  NO_UNROLL for (index_t next = 0; next < OWN_CHANNELS; next += LANES) {
    const index_t channel = min(next, OWN_CHANNELS - LANES);  // the last vector overlaps the one before
    line_t sums[OWN_PATCH_H][OWN_PATCH_W];
    patch_from_points(sums, points + points_offset + patch.points_at + channel, sizes);
    Channel channels[LANES];
    UNROLL for (int lane = 0; lane < LANES; ++lane) channels[lane] = load_channel(output, channel + lane);

    NO_UNROLL for (int row = 0; row < OWN_PATCH_H; ++row)
        NO_UNROLL for (int column = 0; column < OWN_PATCH_W; ++column) {
      const index4 position = own_position(patch, row, column, sizes);
      if (!own_contains(patch, position, sizes)) continue;
      const index_t at = offset_of(position, OWN_STRIDES), residual_at = offset_of(position, RESIDUAL_STRIDES);
#if STORES_VECTORS
      if (channel == next) {
        store_vector(output, channel, 1, at + channel, residual_at + channel, sums[row][column]);
        continue;
      }
#endif
#if IS_SHUFFLED
      NO_UNROLL for (int lane = next - channel; lane < LANES; ++lane) {
        store_result(output, channels[lane], at + SHUFFLED_OFFSET(channel + lane),
                     residual_at + SHUFFLED_RESIDUAL_OFFSET(channel + lane), ((float*)&sums[row][column])[lane]);
      }
#else
      NO_UNROLL for (int lane = next - channel; lane < LANES; lane += RESULT_VECTOR) {
        store_results(output, channels + lane, 1, at + (channel + lane) * OWN_CHANNEL_STRIDE,
                      residual_at + (channel + lane) * RESIDUAL_CHANNEL_STRIDE, (float*)&sums[row][column] + lane);
      }
#endif
    }
  }
}
