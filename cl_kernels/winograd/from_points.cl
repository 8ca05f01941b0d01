// Transforms products back, with the transposed matrices, and stores the patches through the epilogue:
//
//   patch = transpose(kMatrixH) * points * kMatrixW
//
// A filter gradient's points are the sum of ADDENDS copies, one for each slice of the images' tiles.

INLINE void load_patch(const global float* points, float values[PATCH_W][PATCH_H], const Sizes sizes) {
  float sums[POINTS_H * POINTS_W];
  UNROLL for (int i = 0; i < POINTS_H * POINTS_W; ++i) sums[i] = points[i * POINT_STRIDE];
  NO_UNROLL for (int addend = 1; addend < ADDENDS; ++addend) {
    points += POINTS_STRIDES.y;
    UNROLL for (int i = 0; i < POINTS_H * POINTS_W; ++i) sums[i] += points[i * POINT_STRIDE];
  }
  UNROLL for (int y = 0; y < POINTS_H; ++y) {
    UNROLL for (int column = 0; column < PATCH_W; ++column) {
      float value = 0.0f;
      UNROLL for (int x = 0; x < POINTS_W; ++x) value = add_product(value, kMatrixW[x][column], sums[y * POINTS_W + x]);
      UNROLL for (int row = 0; row < PATCH_H; ++row) {
        values[column][row] = add_product(values[column][row], kMatrixH[y][row], value);
      }
    }
  }
}

INLINE void store_column(Output output, Patch patch, int column, const float* values, const Sizes sizes) {
  if (!patch.exists) return;
  const Channel channel = load_channel(output, patch.channel);
  UNROLL for (int row = 0; row < PATCH_H; ++row) {
    const index4 position = position_in(patch, row, column);
    if (!is_inside(position, sizes)) continue;
    store_result(output, channel, offset_of(position, TENSOR_STRIDES) + patch.channel * TENSOR_CHANNEL_STRIDE,
                 offset_of(position, RESIDUAL_STRIDES) + patch.channel * RESIDUAL_CHANNEL_STRIDE, values[row]);
  }
}

KERNEL winograd_from_points(BUFFER(const float, points), OUTPUT_PARAMETERS, const Sizes sizes) {
  const Output output = OUTPUT_FROM_PARAMETERS;
  const Patch patch = find_patch(get_global_id(0), sizes);
  float values[PATCH_W][PATCH_H] = {{0.0f}};
  if (patch.exists) load_patch(points + points_offset + patch.points_at, values, sizes);

  if (!EXCHANGES_COLUMNS) {
    UNROLL for (int column = 0; column < PATCH_W; ++column) store_column(output, patch, column, values[column], sizes);
    return;
  }

  // The group deals its patches' columns out anew, so that neighbouring work-items store neighbouring elements.
  local Patch patches[EXCHANGES_COLUMNS ? GROUP_SIZE : 1];
  local float rows[PATCH_H][EXCHANGES_COLUMNS ? GROUP_SIZE * PATCH_W : 1];
  const int item = get_local_id(0);
  patches[item] = patch;
  UNROLL for (int row = 0; row < PATCH_H; ++row) {
    UNROLL for (int column = 0; column < PATCH_W; ++column) rows[row][item * PATCH_W + column] = values[column][row];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  NO_UNROLL for (int column = item; column < GROUP_SIZE * PATCH_W; column += GROUP_SIZE) {
    UNROLL for (int row = 0; row < PATCH_H; ++row) values[0][row] = rows[row][column];
    store_column(output, patches[column / PATCH_W], column % PATCH_W, values[0], sizes);
  }
}
