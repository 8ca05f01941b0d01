// Copies a tile into local memory, with zeros for padding. The host makes an instance of this file for each operand.

#define TENSOR_CHUNKS (TILE_GROUPS * GROUP_TENSORS / 8)

INLINE bool tensor_has(Corner corner, Pixel pixel, const Sizes sizes) {
  return (IMAGES == 1 || corner.image + pixel.image < BATCH) && is_within(corner.row + pixel.row, TENSOR_H) &&
         is_within(corner.column + pixel.column, TENSOR_W);
}

// A work-item copies the same chunk of each row, so that it has next to nothing to compute from one to the next.
#define TENSOR_ROW_CHUNKS (TENSOR_COLUMNS * TENSOR_CHUNKS)
#define TENSOR_CHUNK_LANES MIN(TENSOR_ROW_CHUNKS, GROUP_SIZE)
#define TENSOR_ROW_LANES (GROUP_SIZE / TENSOR_CHUNK_LANES)

INLINE void tensor_stage(local uint4* staged, const global operand_t* data, Corner corner, const Sizes sizes) {
  const uint item = get_local_id(0), first_row = item / TENSOR_CHUNK_LANES;
  if (first_row >= TENSOR_ROW_LANES) return;
  NO_UNROLL for (int image = 0; image < IMAGES; ++image) {
    NO_UNROLL for (uint index = item % TENSOR_CHUNK_LANES; index < TENSOR_ROW_CHUNKS; index += TENSOR_CHUNK_LANES) {
      const int column = index / TENSOR_CHUNKS, chunk = index % TENSOR_CHUNKS;
      const index_t channel = corner.channel + chunk * 8;
      local uint4* to = staged + image * TENSOR_IMAGE_PITCH + column * TENSOR_PIXEL_PITCH + chunk;
      const global operand_t* from =
          data + OFFSET(TENSOR, corner.image + image, channel, corner.row, corner.column + column);
#pragma unroll 16
      for (int turn = 0; turn < CEIL_DIV(TENSOR_ROWS, TENSOR_ROW_LANES); ++turn) {
        const Pixel pixel = {image, turn * TENSOR_ROW_LANES + (TENSOR_ROW_LANES > 1 ? first_row : 0), column};
        const bool exists = (GROUPS % TILE_GROUPS == 0 || channel < TENSOR_C) & tensor_has(corner, pixel, sizes);
        if (pixel.row < TENSOR_ROWS)
          start_copy(to + pixel.row * TENSOR_ROW_PITCH, from + (index_t)pixel.row * TENSOR_STRIDE_H, exists);
      }
    }
  }
}
