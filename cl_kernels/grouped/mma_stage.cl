// Copies a tile into local memory, with zeros for padding. The host makes an instance of this file for each operand.

#define TENSOR_CHUNKS (TILE_GROUPS * GROUP_TENSORS / 8)

INLINE bool tensor_has(Corner corner, Pixel pixel, const Sizes sizes) {
  return (IMAGES == 1 || corner.image + pixel.image < BATCH) && is_within(corner.row + pixel.row, TENSOR_H) &&
         is_within(corner.column + pixel.column, TENSOR_W);
}

INLINE void tensor_stage(local uint4* staged, const global operand_t* data, Corner corner, const Sizes sizes) {
  const uint chunk = (uint)get_local_id(0) % TENSOR_CHUNKS, pixel_lanes = GROUP_SIZE / TENSOR_CHUNKS;
  if (get_local_id(0) >= pixel_lanes * TENSOR_CHUNKS) return;
  const index_t channel = corner.channel + chunk * 8;
  const global operand_t* first = data + OFFSET(TENSOR, corner.image, channel, corner.row, corner.column);
  for (uint index = (uint)get_local_id(0) / TENSOR_CHUNKS; index < IMAGES * TENSOR_ROWS * TENSOR_COLUMNS;
       index += pixel_lanes) {
    const uint image = IMAGES == 1 ? 0 : index / (TENSOR_ROWS * TENSOR_COLUMNS);
    const Pixel pixel = {image, index / TENSOR_COLUMNS - image * TENSOR_ROWS, index % TENSOR_COLUMNS};
    const bool exists = (GROUPS % TILE_GROUPS == 0 || channel < TENSOR_C) && tensor_has(corner, pixel, sizes);
    start_copy(staged + pixel.image * TENSOR_IMAGE_PITCH + pixel.row * TENSOR_ROW_PITCH +
                   pixel.column * TENSOR_PIXEL_PITCH + chunk,
               first + OFFSET(TENSOR, (index_t)pixel.image, 0, (index_t)pixel.row, (index_t)pixel.column), exists);
  }
}
