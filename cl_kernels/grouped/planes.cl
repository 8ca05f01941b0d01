// A tile of one tensor in local memory, as f32 planes of a channel each, whatever its layout and type. The host names
// this file's instances "source" and "target".

#define TENSOR_PLANES (TILE_GROUPS * GROUP_TENSORS)
#define TENSOR_FLOATS ROUND_UP(TENSOR_PLANES* TENSOR_PLANE_PITCH, 4)
#define TENSOR_PACK_PIECE MIN(TENSOR_VECTOR, TENSOR_PIECE)

// In global memory the tile is a stack of slices: planes, or rows if it is channels-last. A work-item moves the same
// pack of each slice, so that it has next to nothing to compute from one to the next.
#define TENSOR_SLICES (TENSOR_IS_CHANNELS_LAST ? TENSOR_ROWS : TENSOR_PLANES)
#define TENSOR_SLICE_PACKS (TENSOR_PLANES * TENSOR_ROWS * TENSOR_COLUMNS / TENSOR_SLICES / TENSOR_VECTOR)
#define TENSOR_PACK_LANES MIN(TENSOR_SLICE_PACKS, GROUP_SIZE)
#define TENSOR_SLICE_LANES (GROUP_SIZE / TENSOR_PACK_LANES)
#define TENSOR_SLICE_TURNS CEIL_DIV(TENSOR_SLICES, TENSOR_SLICE_LANES)
#define TENSOR_BATCH_SLICES EVEN_PART(TENSOR_SLICE_TURNS, LOADS_AT_ONCE)
#define TENSOR_BATCH_PACKS \
  EVEN_PART(CEIL_DIV(TENSOR_SLICE_PACKS, TENSOR_PACK_LANES), LOADS_AT_ONCE / TENSOR_BATCH_SLICES)

INLINE int tensor_first_slice(void) { return TENSOR_SLICE_LANES == 1 ? 0 : (uint)get_local_id(0) / TENSOR_PACK_LANES; }

// Beyond the slice for a work-item that is left over.
INLINE int tensor_first_pack(void) {
  const uint item = get_local_id(0);
  return item < TENSOR_PACK_LANES * TENSOR_SLICE_LANES ? item % TENSOR_PACK_LANES : TENSOR_SLICE_PACKS;
}

INLINE bool tensor_holds(int slice, int pack) { return slice < TENSOR_SLICES && pack < TENSOR_SLICE_PACKS; }

INLINE Place tensor_place(int slice, uint pack) {
  const uint run = (TENSOR_IS_CHANNELS_LAST ? TENSOR_PLANES : TENSOR_COLUMNS) / TENSOR_VECTOR;
  const Place channels_last = {pack % run * TENSOR_VECTOR, slice, pack / run};
  const Place channels_first = {slice, pack / run, pack % run * TENSOR_VECTOR};
  return TENSOR_IS_CHANNELS_LAST ? channels_last : channels_first;
}

INLINE int tensor_local_offset(Place place) {
  return place.plane * TENSOR_PLANE_PITCH + place.row * TENSOR_ROW_PITCH + place.column;
}

INLINE bool tensor_has(Corner corner, Place place, const Sizes sizes) {
  return (GROUPS % TILE_GROUPS == 0 || corner.channel + place.plane < TENSOR_C) & (corner.row + place.row < TENSOR_H) &
         is_within(corner.column + place.column, TENSOR_W);
}

INLINE void tensor_write_pack(local float* planes, Place place, BITS(operand, TENSOR_VECTOR) bits) {
  const PACK(operand, TENSOR_VECTOR) pack = {bits};
  float values[TENSOR_VECTOR];
  UNROLL for (int i = 0; i < TENSOR_VECTOR; ++i) values[i] = operand_to_sum(pack.at[i]);
  local float* at = planes + tensor_local_offset(place);
  if (TENSOR_IS_CHANNELS_LAST) {
    UNROLL for (int i = 0; i < TENSOR_VECTOR; ++i) at[i * TENSOR_PLANE_PITCH] = values[i];
  } else {
    MOVE(write_piece, at, values, TENSOR_VECTOR, TENSOR_PACK_PIECE);
  }
}

// All loads of a batch are under way before the first is needed.
INLINE void tensor_stage_batch(local float* planes, const global operand_t* data, Corner corner, int first_slice,
                               int first_pack, const Sizes sizes) {
  BITS(operand, TENSOR_VECTOR) batch[TENSOR_BATCH_PACKS * TENSOR_BATCH_SLICES];
  UNROLL for (int i = 0; i < TENSOR_BATCH_PACKS * TENSOR_BATCH_SLICES; ++i) {
    const int slice = first_slice + i % TENSOR_BATCH_SLICES * TENSOR_SLICE_LANES;
    const int pack = first_pack + i / TENSOR_BATCH_SLICES * TENSOR_PACK_LANES;
    const Place place = tensor_place(slice, pack);
    const index_t at = OFFSET(TENSOR, 0, (index_t)place.plane, (index_t)place.row, (index_t)place.column);
    batch[i] = 0;
    if (tensor_holds(slice, pack) & tensor_has(corner, place, sizes)) {
      batch[i] = *(const global BITS(operand, TENSOR_VECTOR)*)(data + at);
    }
  }
  UNROLL for (int i = 0; i < TENSOR_BATCH_PACKS * TENSOR_BATCH_SLICES; ++i) {
    const int slice = first_slice + i % TENSOR_BATCH_SLICES * TENSOR_SLICE_LANES;
    const int pack = first_pack + i / TENSOR_BATCH_SLICES * TENSOR_PACK_LANES;
    if (tensor_holds(slice, pack)) tensor_write_pack(planes, tensor_place(slice, pack), batch[i]);
  }
}

INLINE void tensor_stage(local float* planes, const global operand_t* data, Corner corner, const Sizes sizes) {
  data += OFFSET(TENSOR, corner.image, corner.channel, corner.row, corner.column);
  NO_UNROLL for (int pack = tensor_first_pack(); pack < TENSOR_SLICE_PACKS;
                 pack += TENSOR_BATCH_PACKS * TENSOR_PACK_LANES) {
    NO_UNROLL for (int turn = 0; turn < TENSOR_SLICE_TURNS; turn += TENSOR_BATCH_SLICES) {
      tensor_stage_batch(planes, data, corner, tensor_first_slice() + turn * TENSOR_SLICE_LANES, pack, sizes);
    }
  }
}
