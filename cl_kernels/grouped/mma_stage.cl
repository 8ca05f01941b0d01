// Copies a tile into local memory, with zeros for padding.
//
// @param SIDE_CHUNKS       chunks of 8 channels in a pixel of the tile
// @param SIDE_ROWS         rows of the tile
// @param SIDE_WIDTH        columns of the tile
// @param SIDE_PIXEL_PITCH  chunks from one pixel to the next
// @param SIDE_ROW_PITCH    chunks from one row to the next
// @param SIDE_IMAGE_PITCH  chunks from one image to the next
// @param SIDE_REPEATS      whether the tensor has a padding mode

#include "arch/tile_copies.cl"
#include "grouped/mma.cl"

#if SIDE_REPEATS
INLINE bool side_has(Corner corner, Pixel pixel, const Sizes sizes) {
  return IMAGES == 1 || corner.image + pixel.image < RESULT_EXTENTS.w;
}

// From where a pixel would lie to the one that it repeats.
INLINE index_t side_detour(Corner corner, Pixel pixel, const Sizes sizes) {
  const index_t row = corner.row + pixel.row, column = corner.column + pixel.column;
  return (padded_position(row, SIDE_EXTENTS.y) - row) * SIDE_STRIDES.y +
         (padded_position(column, SIDE_EXTENTS.x) - column) * SIDE_STRIDES.x;
}
#else
INLINE bool side_has(Corner corner, Pixel pixel, const Sizes sizes) {
  return (IMAGES == 1 || corner.image + pixel.image < RESULT_EXTENTS.w) &&
         has_input(corner.row + pixel.row, SIDE_EXTENTS.y) && has_input(corner.column + pixel.column, SIDE_EXTENTS.x);
}
#endif

#if HOLDS_COPIES
// @param SIDE_BUNDLE  images of a staged element. A pixel has so many times its chunks, and an image pitch spans them
#define SIDE_COPIES (IMAGES / SIDE_BUNDLE * SIDE_ROWS * SIDE_WIDTH * SIDE_CHUNKS)
#define SIDE_HELD_RUNS (CEIL_DIV(SIDE_COPIES, GROUP_SIZE) * SIDE_BUNDLE)

INLINE void side_stage(Copies* copies, local uint4* staged, const global operand_t* data, Corner corner,
                       const Sizes sizes) {
  const Bundling shape = {8, SIDE_BUNDLE, SIDE_STRIDES.w, 1};
  data += SIDE_OFFSET(corner.image, corner.channel, corner.row, corner.column);
  UNROLL for (uint first = 0; first < SIDE_COPIES; first += GROUP_SIZE) {
    const uint index = first + get_local_id(0), chunk = index % SIDE_CHUNKS, place = index / SIDE_CHUNKS;
    const uint bundle = IMAGES == SIDE_BUNDLE ? 0 : place / (SIDE_ROWS * SIDE_WIDTH);
    const Pixel pixel = {bundle * SIDE_BUNDLE, place / SIDE_WIDTH - bundle * SIDE_ROWS, place % SIDE_WIDTH};
    const int channel = chunk * 8;
    const bool exists =
        (GROUPS % TILE_GROUPS == 0 || corner.channel + channel < SIDE_CHANNELS) & side_has(corner, pixel, sizes);
    const int images = SIDE_BUNDLE == 1 ? 1 : min(RESULT_EXTENTS.w - corner.image - pixel.image, (index_t)SIDE_BUNDLE);
    local uint4* to = staged + bundle * SIDE_IMAGE_PITCH + pixel.row * SIDE_ROW_PITCH +
                      pixel.column * SIDE_PIXEL_PITCH + chunk * SIDE_BUNDLE;
#if SIDE_REPEATS
    const global operand_t* from =
        data + side_detour(corner, pixel, sizes) +
        SIDE_OFFSET((index_t)pixel.image, (index_t)channel, (index_t)pixel.row, (index_t)pixel.column);
    move_runs(copies, (local staged_t*)to, from, shape, exists ? images : 0,
              first + GROUP_SIZE <= SIDE_COPIES || index < SIDE_COPIES);
#else
    move_runs(copies, (local staged_t*)to,
              data + SIDE_OFFSET((index_t)pixel.image, (index_t)channel, (index_t)pixel.row, (index_t)pixel.column),
              shape, exists ? images : 0, first + GROUP_SIZE <= SIDE_COPIES || index < SIDE_COPIES);
#endif
  }
}
#else
#define SIDE_BUNDLE 1

// A work-item copies the same chunk of each row, so that it has next to nothing to compute from one to the next.
#define SIDE_ROW_CHUNKS (SIDE_WIDTH * SIDE_CHUNKS)
#define SIDE_CHUNK_LANES MIN(SIDE_ROW_CHUNKS, GROUP_SIZE)
#define SIDE_ROW_LANES (GROUP_SIZE / SIDE_CHUNK_LANES)

INLINE void side_stage(Copies* copies, local uint4* staged, const global operand_t* data, Corner corner,
                       const Sizes sizes) {
  const uint item = get_local_id(0), first_row = item / SIDE_CHUNK_LANES;
  if (first_row >= SIDE_ROW_LANES) return;
  NO_UNROLL for (int image = 0; image < IMAGES; ++image) {
    NO_UNROLL for (uint index = item % SIDE_CHUNK_LANES; index < SIDE_ROW_CHUNKS; index += SIDE_CHUNK_LANES) {
      const int column = index / SIDE_CHUNKS, chunk = index % SIDE_CHUNKS;
      const index_t channel = corner.channel + chunk * 8;
      local uint4* to = staged + image * SIDE_IMAGE_PITCH + column * SIDE_PIXEL_PITCH + chunk;
      const global operand_t* from =
          data + SIDE_OFFSET(corner.image + image, channel, corner.row, corner.column + column);
#pragma unroll 16
      for (int turn = 0; turn < CEIL_DIV(SIDE_ROWS, SIDE_ROW_LANES); ++turn) {
        const Pixel pixel = {image, turn * SIDE_ROW_LANES + (SIDE_ROW_LANES > 1 ? first_row : 0), column};
        const bool exists = (GROUPS % TILE_GROUPS == 0 || channel < SIDE_CHANNELS) & side_has(corner, pixel, sizes);
#if SIDE_REPEATS
        const index_t at = (index_t)pixel.row * SIDE_STRIDES.y + side_detour(corner, pixel, sizes);
        if (pixel.row < SIDE_ROWS) start_copy(copies, to + pixel.row * SIDE_ROW_PITCH, from + at, 16, exists);
#else
        if (pixel.row < SIDE_ROWS)
          start_copy(copies, to + pixel.row * SIDE_ROW_PITCH, from + (index_t)pixel.row * SIDE_STRIDES.y, 16, exists);
#endif
      }
    }
  }
}

#if HAS_PROLOGUE
// Takes the chunks that the work-item has copied through the prologue, once they have landed.
INLINE void side_change(local uint4* staged, Prologue prologue, Corner corner, const Sizes sizes) {
  const uint item = get_local_id(0), first_row = item / SIDE_CHUNK_LANES;
  if (first_row >= SIDE_ROW_LANES) return;
  NO_UNROLL for (int image = 0; image < IMAGES && corner.image + image < RESULT_EXTENTS.w; ++image) {
    NO_UNROLL for (uint index = item % SIDE_CHUNK_LANES; index < SIDE_ROW_CHUNKS; index += SIDE_CHUNK_LANES) {
      const int column = index / SIDE_CHUNKS, chunk = index % SIDE_CHUNKS;
      if (corner.channel + chunk * 8 >= SIDE_CHANNELS) continue;
      Affine affines[8];
      load_affines(affines, 8, prologue, corner.image + image, corner.channel + chunk * 8);
      local BITS(operand, 8)* own =
          (local BITS(operand, 8)*)staged + image * SIDE_IMAGE_PITCH + column * SIDE_PIXEL_PITCH + chunk;
#pragma unroll 4
      for (int row = first_row; row < SIDE_ROWS; row += SIDE_ROW_LANES) {
        const Pixel pixel = {image, row, column};
        CHANGE_INPUTS(own[row * SIDE_ROW_PITCH], 8, affines, side_has(corner, pixel, sizes));
      }
    }
  }
}
#endif
#endif
