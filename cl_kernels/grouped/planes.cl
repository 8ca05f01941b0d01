// A tile of one tensor in local memory, as f32 planes of a channel each. The tensor may have any layout and type.
//
// @param SIDE_PLANES            channels of the tile
// @param SIDE_ROWS              rows of the tile
// @param SIDE_WIDTH             columns of the tile
// @param SIDE_ROW_PITCH         floats from one row to the next
// @param SIDE_PLANE_PITCH       floats from one plane to the next
// @param SIDE_IS_CHANNELS_LAST  whether the tensor's channels are neighbours
// @param SIDE_PACK              elements of an access to global memory
// @param SIDE_PIECE             floats of an access to local memory
// @param SIDE_REPEATS           whether the tensor has a padding mode. Then no pack runs along a row
// @param SIDE_CHANGES           whether it has a prologue

#include "grouped/tile.cl"

#define SIDE_FLOATS ROUND_UP(SIDE_PLANES* SIDE_PLANE_PITCH, 4)
#define SIDE_PACK_PIECE MIN(SIDE_PACK, SIDE_PIECE)

// In global memory the tile is a stack of slices: planes, or rows if it is channels-last. A work-item moves the same
// pack of each slice, so that it has next to nothing to compute from one to the next.
#define SIDE_SLICES (SIDE_IS_CHANNELS_LAST ? SIDE_ROWS : SIDE_PLANES)
#define SIDE_SLICE_PACKS (SIDE_PLANES * SIDE_ROWS * SIDE_WIDTH / SIDE_SLICES / SIDE_PACK)
#define SIDE_PACK_LANES MIN(SIDE_SLICE_PACKS, GROUP_SIZE)
#define SIDE_SLICE_LANES (GROUP_SIZE / SIDE_PACK_LANES)
#define SIDE_SLICE_TURNS CEIL_DIV(SIDE_SLICES, SIDE_SLICE_LANES)
#define SIDE_BATCH_SLICES EVEN_PART(SIDE_SLICE_TURNS, LOADS_AT_ONCE)
#define SIDE_BATCH_PACKS EVEN_PART(CEIL_DIV(SIDE_SLICE_PACKS, SIDE_PACK_LANES), LOADS_AT_ONCE / SIDE_BATCH_SLICES)

INLINE int side_first_slice(void) { return SIDE_SLICE_LANES == 1 ? 0 : (uint)get_local_id(0) / SIDE_PACK_LANES; }

// Beyond the slice for a work-item that is left over.
INLINE int side_first_pack(void) {
  const uint item = get_local_id(0);
  return item < SIDE_PACK_LANES * SIDE_SLICE_LANES ? item % SIDE_PACK_LANES : SIDE_SLICE_PACKS;
}

INLINE bool side_holds(int slice, int pack) { return slice < SIDE_SLICES && pack < SIDE_SLICE_PACKS; }

INLINE Place side_place(int slice, uint pack) {
  const uint run = (SIDE_IS_CHANNELS_LAST ? SIDE_PLANES : SIDE_WIDTH) / SIDE_PACK;
  const Place channels_last = {pack % run * SIDE_PACK, slice, pack / run};
  const Place channels_first = {slice, pack / run, pack % run * SIDE_PACK};
  return SIDE_IS_CHANNELS_LAST ? channels_last : channels_first;
}

INLINE int side_local_offset(Place place) {
  return place.plane * SIDE_PLANE_PITCH + place.row * SIDE_ROW_PITCH + place.column;
}

INLINE bool side_has(Corner corner, Place place, const Sizes sizes) {
#if SIDE_REPEATS
  return GROUPS % TILE_GROUPS == 0 || corner.channel + place.plane < SIDE_CHANNELS;
#else
  return (GROUPS % TILE_GROUPS == 0 || corner.channel + place.plane < SIDE_CHANNELS) &
         (corner.row + place.row < SIDE_EXTENTS.y) & has_input(corner.column + place.column, SIDE_EXTENTS.x);
#endif
}

INLINE void side_write_pack(local float* planes, Place place, const float values[SIDE_PACK]) {
  local float* at = planes + side_local_offset(place);
  if (SIDE_IS_CHANNELS_LAST) {
    UNROLL for (int i = 0; i < SIDE_PACK; ++i) at[i * SIDE_PLANE_PITCH] = values[i];
  } else {
    MOVE(write_piece, at, values, SIDE_PACK, SIDE_PACK_PIECE);
  }
}

// All loads of a batch are under way before the first is needed.
INLINE void side_stage_batch(local float* planes, const global operand_t* data, Corner corner, int first_slice,
                             int first_pack, const Sizes sizes) {
  BITS(operand, SIDE_PACK) batch[SIDE_BATCH_PACKS * SIDE_BATCH_SLICES];
  UNROLL for (int i = 0; i < SIDE_BATCH_PACKS * SIDE_BATCH_SLICES; ++i) {
    const int slice = first_slice + i % SIDE_BATCH_SLICES * SIDE_SLICE_LANES;
    const int pack = first_pack + i / SIDE_BATCH_SLICES * SIDE_PACK_LANES;
    Place place = side_place(slice, pack);
#if SIDE_REPEATS
    place.row = padded_position(corner.row + place.row, SIDE_EXTENTS.y) - corner.row;
    place.column = padded_position(corner.column + place.column, SIDE_EXTENTS.x) - corner.column;
#endif
    const index_t at = SIDE_OFFSET(0, (index_t)place.plane, (index_t)place.row, (index_t)place.column);
    LOAD_INPUT(batch[i], SIDE_PACK, data + at, side_holds(slice, pack) & side_has(corner, place, sizes));
  }
  UNROLL for (int i = 0; i < SIDE_BATCH_PACKS * SIDE_BATCH_SLICES; ++i) {
    const int slice = first_slice + i % SIDE_BATCH_SLICES * SIDE_SLICE_LANES;
    const int pack = first_pack + i / SIDE_BATCH_SLICES * SIDE_PACK_LANES;
#if SIDE_CHANGES
    const Place place = side_place(slice, pack);
    const bool exists = side_holds(slice, pack) & side_has(corner, place, sizes);
    Affine affines[SIDE_PACK];
    load_vector_affines(affines, SIDE_PACK, SIDE_IS_CHANNELS_LAST, corner.prologue, corner.image,
                        exists ? corner.channel + place.plane : 0);
    CHANGE_INPUTS(batch[i], SIDE_PACK, affines, exists);
#endif
    if (!side_holds(slice, pack)) continue;
    const PACK(operand, SIDE_PACK) elements = {batch[i]};
    float values[SIDE_PACK];
#if HAS_BYTES
    const int zero = side_has(corner, side_place(slice, pack), sizes) ? corner.zero : 0;  // a gap stays 0
    UNROLL for (int j = 0; j < SIDE_PACK; ++j) values[j] = source_value(elements.at[j], zero);
#else
    UNROLL for (int j = 0; j < SIDE_PACK; ++j) values[j] = input_value(elements.at[j]);
#endif
    side_write_pack(planes, side_place(slice, pack), values);
  }
}

INLINE void side_stage(local float* planes, const global operand_t* data, Corner corner, const Sizes sizes) {
  data += SIDE_OFFSET(corner.image, corner.channel, corner.row, corner.column);
  NO_UNROLL for (int pack = side_first_pack(); pack < SIDE_SLICE_PACKS; pack += SIDE_BATCH_PACKS * SIDE_PACK_LANES) {
    NO_UNROLL for (int turn = 0; turn < SIDE_SLICE_TURNS; turn += SIDE_BATCH_SLICES) {
      side_stage_batch(planes, data, corner, side_first_slice() + turn * SIDE_SLICE_LANES, pack, sizes);
    }
  }
}
