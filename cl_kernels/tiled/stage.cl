// Copies a block of a tensor to local memory, with zeros for the padding. An element goes to
//
//   channel * SIDE_PLANE_PITCH + (image * SIDE_ROWS + row) * SIDE_ROW_PITCH + side_place(column)
//
// Column 0 lies SIDE_SKEW before the corner. SIDE_MERGED channels of each pixel may count as columns. Where
// copies are held, an element may be a bundle of several images, and all this counts bundles.
//
// @param SIDE_CHANNELS              channels of the block
// @param SIDE_IMAGES                images of the block
// @param SIDE_ROWS                  rows of the block
// @param SIDE_WIDTH                 columns of the block
// @param SIDE_ELEMENTS              elements that the block takes in local memory
// @param SIDE_SKEW                  columns before the first that is needed, which align the reads
// @param SIDE_MERGED                channels of a pixel that count as columns
// @param SIDE_PILES                 piles that a row is dealt into
// @param SIDE_FOLD                  in a one-dimensional tensor, how far apart its rows are; else 0
// @param SIDE_COLUMN_PITCH          from one column to the next, in local memory
// @param SIDE_ROW_PITCH             from one row to the next, in local memory
// @param SIDE_PLANE_PITCH           from one channel to the next, in local memory
// @param SIDE_ROW_LANES             work-items that share the rows
// @param SIDE_CHANNEL_LANES         work-items that share the channels
// @param SIDE_ROW_UNROLL            rows of a work-item that are unrolled together
// @param SIDE_CHANNELS_ARE_FASTEST  whether the tensor's channels are neighbours
// @param SIDE_EXTENTS               the tensor's extents, as (w, h, d, image)
// @param SIDE_STRIDES               the tensor's strides, as (w, h, d, image)
// @param SIDE_CHANNEL_STRIDE        from one channel of the tensor to the next
// @param SIDE_REPEATS               whether the tensor has a padding mode
// @param SIDE_CHANGES               whether it has a prologue. Then nothing is merged or held

#include "tiled/copy.cl"  // @as side_
#if SIDE_REPEATS
#include "tiled/repeat.cl"  // @as side_
#endif

#define SIDE_READS_ACROSS (SIDE_WIDTH / SIDE_READ_UNIT)
#define SIDE_LANES (SIDE_READS_ACROSS * SIDE_ROW_LANES * SIDE_IMAGES * SIDE_CHANNEL_LANES)

// A row is dealt into SIDE_PILES piles, so that work-items which read that far apart meet in no bank.
INLINE int side_place(uint column) {
  return (column % SIDE_PILES * (SIDE_WIDTH / SIDE_PILES) + column / SIDE_PILES) * SIDE_COLUMN_PITCH;
}

#if HOLDS_COPIES
// @param SIDE_BUNDLE  images of a staged element
#define SIDE_HELD_RUNS                                                                                           \
  (CEIL_DIV(SIDE_LANES, GROUP_SIZE) * CEIL_DIV(SIDE_ROWS, SIDE_ROW_LANES) * SIDE_CHANNELS / SIDE_CHANNEL_LANES * \
   SIDE_BUNDLE)
#else
#define SIDE_BUNDLE 1
#endif

// A lane keeps to one column, which it need check only once.
INLINE void side_stage_lane(Copies* copies, int lane, local staged_t* planes, const global operand_t* tensor,
                            Corner corner, int channels, const Sizes sizes) {
  int rest = lane, first_channel = SIDE_CHANNELS_ARE_FASTEST ? take_lane(&rest, SIDE_CHANNEL_LANES) : 0;
  const int column = take_lane(&rest, SIDE_READS_ACROSS) * SIDE_READ_UNIT;
  const int first_row = take_lane(&rest, SIDE_ROW_LANES), bundle = take_lane(&rest, SIDE_IMAGES);
  if (!SIDE_CHANNELS_ARE_FASTEST) first_channel = rest;

  // The rows of a one-dimensional tensor are pieces of it, SIDE_FOLD apart.
  const index_t x = corner.x + column + first_row * SIDE_FOLD, y = SIDE_FOLD ? 0 : corner.y + first_row;
  const index_t image = corner.image + bundle * SIDE_BUNDLE;
#if SIDE_REPEATS
  const bool row_exists = image < SIDE_EXTENTS.w;
#else
  const bool column_exists = image < SIDE_EXTENTS.w && (SIDE_FOLD || has_input(x, SIDE_EXTENTS.x));
#endif
  const index_t row_stride = SIDE_FOLD ? SIDE_FOLD * SIDE_STRIDES.x : SIDE_STRIDES.y;
  const global operand_t* from = tensor + offset_of((index4)(x, y, corner.z, image), SIDE_STRIDES) +
                                 (corner.channel + first_channel) * SIDE_CHANNEL_STRIDE;
  local staged_t* to = planes + first_channel * SIDE_PLANE_PITCH * SIDE_BUNDLE +
                       (bundle * SIDE_ROWS + first_row) * SIDE_ROW_PITCH * SIDE_BUNDLE +
                       side_place(column) * SIDE_BUNDLE;

#if HOLDS_COPIES
  UNROLL
#else
#pragma unroll SIDE_ROW_UNROLL
#endif
  for (int row = 0; row < SIDE_ROWS; row += SIDE_ROW_LANES, from += SIDE_ROW_LANES * row_stride) {
    const bool in_block = SIDE_ROWS % SIDE_ROW_LANES == 0 || first_row + row < SIDE_ROWS;
#if SIDE_REPEATS
    const index_t detour = side_detour(x + row * SIDE_FOLD, y + row, sizes);
#else
    const bool row_exists = column_exists && (SIDE_FOLD ? has_input(x + row * SIDE_FOLD, SIDE_EXTENTS.x)
                                                        : has_input(y + row, SIDE_EXTENTS.y));
#endif
    UNROLL for (int channel = 0; channel < SIDE_CHANNELS; channel += SIDE_CHANNEL_LANES) {
      if (!HOLDS_COPIES && !in_block) continue;
      local staged_t* place = to + channel * SIDE_PLANE_PITCH * SIDE_BUNDLE + row * SIDE_ROW_PITCH * SIDE_BUNDLE;
      const global operand_t* first = from + channel * SIDE_CHANNEL_STRIDE;
      const bool exists = row_exists && (channels == SIDE_CHANNELS || first_channel + channel < channels);
#if SIDE_REPEATS
      first += detour;
      if (SIDE_READ_UNIT > 1 && exists && !has_input(x + row * SIDE_FOLD, SIDE_EXTENTS.x)) {
        side_gather(place, first, x + row * SIDE_FOLD, sizes);
        continue;
      }
#endif
#if HOLDS_COPIES
      const Bundling shape = {SIDE_READ_UNIT, SIDE_BUNDLE, SIDE_STRIDES.w, SIDE_COLUMN_PITCH};
      move_runs(copies, place, first, shape, exists ? min(SIDE_EXTENTS.w - image, (index_t)SIDE_BUNDLE) : 0,
                in_block && (SIDE_LANES % GROUP_SIZE == 0 || lane < SIDE_LANES));
#else
#if SIDE_CHANGES
      const Affine affine = load_affine(corner.prologue, min(image, SIDE_EXTENTS.w - 1),
                                        corner.channel + min(first_channel + channel, channels - 1));
      side_changed_copy(place, first, affine, exists);
#else
      side_copy(copies, place, first, exists);
#endif
#endif
    }
  }
}

// Only the first `channels` channels are read.
INLINE void side_stage(Copies* copies, local staged_t* planes, const global operand_t* tensor, Corner corner,
                       int channels, const Sizes sizes) {
  corner.x = corner.x * SIDE_MERGED - SIDE_SKEW;
#if HOLDS_COPIES
  UNROLL for (int first = 0; first < SIDE_LANES; first += GROUP_SIZE) {
    side_stage_lane(copies, first + get_local_id(0), planes, tensor, corner, channels, sizes);
  }
#else
  NO_UNROLL for (int lane = get_local_id(0); lane < SIDE_LANES; lane += GROUP_SIZE) {
    side_stage_lane(copies, lane, planes, tensor, corner, channels, sizes);
  }
#endif
}
