// A tile of one tensor in local memory, as f32 planes of a channel each, whatever its layout and type. The host names
// this file's instances "source" and "target".

#define TENSOR_PLANES (TILE_GROUPS * GROUP_TENSORS)
#define TENSOR_FLOATS ROUND_UP(TENSOR_PLANES* TENSOR_PLANE_PITCH, 4)
#define TENSOR_PACKS (TENSOR_PLANES * TENSOR_ROWS * TENSOR_COLUMNS / TENSOR_VECTOR)
#define TENSOR_PACK_PIECE (TENSOR_VECTOR < TENSOR_PIECE ? TENSOR_VECTOR : TENSOR_PIECE)
#define TENSOR_BATCH (TENSOR_PACKS > 8 * GROUP_SIZE ? 8 : CEIL_DIV(TENSOR_PACKS, GROUP_SIZE))

// Packs are numbered in the order of global memory.
INLINE Place tensor_place(uint pack) {
  const uint planes = TENSOR_IS_CHANNELS_LAST ? TENSOR_PLANES / TENSOR_VECTOR : 1;
  const uint columns = TENSOR_IS_CHANNELS_LAST ? TENSOR_COLUMNS : TENSOR_COLUMNS / TENSOR_VECTOR;
  const uint pixel = pack / planes, row = pixel / columns;
  const Place channels_last = {pack % planes * TENSOR_VECTOR, row, pixel % columns};
  const Place channels_first = {row / TENSOR_ROWS, row % TENSOR_ROWS, pixel % columns * TENSOR_VECTOR};
  return TENSOR_IS_CHANNELS_LAST ? channels_last : channels_first;
}

INLINE int tensor_local_offset(Place place) {
  return place.plane * TENSOR_PLANE_PITCH + place.row * TENSOR_ROW_PITCH + place.column;
}

INLINE bool tensor_has(Corner corner, Place place, const Sizes sizes) {
  return (GROUPS % TILE_GROUPS == 0 || corner.channel + place.plane < TENSOR_C) && corner.row + place.row < TENSOR_H &&
         is_within(corner.column + place.column, TENSOR_W);
}

INLINE void tensor_stage(local float* planes, const global operand_t* data, Corner corner, const Sizes sizes) {
  data += OFFSET(TENSOR, corner.image, corner.channel, corner.row, corner.column);
  NO_UNROLL for (int first = get_local_id(0); first < TENSOR_PACKS; first += TENSOR_BATCH * GROUP_SIZE) {
    // All loads of a batch are under way before the first is needed.
    BITS(operand, TENSOR_VECTOR) batch[TENSOR_BATCH];
    UNROLL for (int i = 0; i < TENSOR_BATCH; ++i) {
      const Place place = tensor_place(first + i * GROUP_SIZE);
      const global operand_t* at =
          data + OFFSET(TENSOR, 0, (index_t)place.plane, (index_t)place.row, (index_t)place.column);
      batch[i] = 0;
      if (first + i * GROUP_SIZE < TENSOR_PACKS && tensor_has(corner, place, sizes)) {
        batch[i] = *(const global BITS(operand, TENSOR_VECTOR)*)at;
      }
    }
    UNROLL for (int i = 0; i < TENSOR_BATCH; ++i) {
      if (first + i * GROUP_SIZE >= TENSOR_PACKS) break;
      const PACK(operand, TENSOR_VECTOR) pack = {batch[i]};
      float values[TENSOR_VECTOR];
      UNROLL for (int j = 0; j < TENSOR_VECTOR; ++j) values[j] = operand_to_sum(pack.at[j]);
      local float* at = planes + tensor_local_offset(tensor_place(first + i * GROUP_SIZE));
      if (TENSOR_IS_CHANNELS_LAST) {
        UNROLL for (int j = 0; j < TENSOR_VECTOR; ++j) at[j * TENSOR_PLANE_PITCH] = values[j];
      } else {
        MOVE(write_piece, at, values, TENSOR_VECTOR, TENSOR_PACK_PIECE);
      }
    }
  }
}
