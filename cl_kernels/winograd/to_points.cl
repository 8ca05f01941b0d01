// Transforms the patches of an operand. Elements outside it count as zero.

KERNEL winograd_to_points(BUFFER(const float, tensor), BUFFER(float, points), const Sizes sizes) {
  if (get_global_id(0) >= PATCHES) return;
  const Patch patch = find_patch(get_global_id(0), sizes);
  tensor += tensor_offset + patch.channel * TENSOR_CHANNEL_STRIDE;
  points += points_offset + patch.points_at;

  float rows[PATCH_H][POINTS_W] = {{0.0f}};
  UNROLL for (int row = 0; row < PATCH_H; ++row) {
    UNROLL for (int column = 0; column < PATCH_W; ++column) {
      const index4 position = position_in(patch, row, column);
      const float value =
          patch.exists & is_inside(position, sizes) ? tensor[offset_of(position, TENSOR_STRIDES)] : 0.0f;
      UNROLL for (int x = 0; x < POINTS_W; ++x) rows[row][x] = add_product(rows[row][x], kMatrixW[x][column], value);
    }
  }
  UNROLL for (int y = 0; y < POINTS_H; ++y) {
    UNROLL for (int x = 0; x < POINTS_W; ++x) {
      float point = 0.0f;
      UNROLL for (int row = 0; row < PATCH_H; ++row) point = add_product(point, kMatrixH[y][row], rows[row][x]);
      points[(y * POINTS_W + x) * POINT_STRIDE] = point;
    }
  }
}
