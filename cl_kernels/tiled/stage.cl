// Copies a block of a tensor to local memory, with zeros for the padding. The host names the block for its use. An
// element goes to
//
//   channel * PATCH_PLANE_PITCH + (image * PATCH_ROWS + row) * PATCH_ROW_PITCH + patch_place(column)
//
// Column 0 lies PATCH_SKEW before the corner. PATCH_MERGED channels of each pixel may count as columns.

#define PATCH_READS_ACROSS (PATCH_WIDTH / PATCH_READ_UNIT)
#define PATCH_LANES (PATCH_READS_ACROSS * PATCH_ROW_LANES * PATCH_IMAGES * PATCH_CHANNEL_LANES)

// A row is dealt into PATCH_PILES piles, so that work-items which read that far apart meet in no bank.
INLINE int patch_place(uint column) {
  return (column % PATCH_PILES * (PATCH_WIDTH / PATCH_PILES) + column / PATCH_PILES) * PATCH_COLUMN_PITCH;
}

// Only the first `channels` channels are read. A lane keeps to one column, which it need check only once.
INLINE void stage_patch(local staged_t* planes, const global operand_t* tensor, Corner corner, int channels,
                        const Sizes sizes) {
  corner.x = corner.x * PATCH_MERGED - PATCH_SKEW;
  NO_UNROLL for (int lane = get_local_id(0); lane < PATCH_LANES; lane += GROUP_SIZE) {
    int rest = lane, first_channel = PATCH_CHANNELS_ARE_FASTEST ? take_lane(&rest, PATCH_CHANNEL_LANES) : 0;
    const int column = take_lane(&rest, PATCH_READS_ACROSS) * PATCH_READ_UNIT;
    const int first_row = take_lane(&rest, PATCH_ROW_LANES), image = take_lane(&rest, PATCH_IMAGES);
    if (!PATCH_CHANNELS_ARE_FASTEST) first_channel = rest;

    // The rows of a one-dimensional tensor are pieces of it, PATCH_FOLD apart.
    const index_t x = corner.x + column + first_row * PATCH_FOLD, y = PATCH_FOLD ? 0 : corner.y + first_row;
    const bool column_exists = corner.image + image < PATCH_EXTENTS.w && (PATCH_FOLD || within(x, PATCH_EXTENTS.x));
    const index_t row_stride = PATCH_FOLD ? PATCH_FOLD * PATCH_STRIDES.x : PATCH_STRIDES.y;
    const global operand_t* from = tensor + offset_of((index4)(x, y, corner.z, corner.image + image), PATCH_STRIDES) +
                                   (corner.channel + first_channel) * PATCH_CHANNEL_STRIDE;
    local staged_t* to = planes + first_channel * PATCH_PLANE_PITCH +
                         (image * PATCH_ROWS + first_row) * PATCH_ROW_PITCH + patch_place(column);

#pragma unroll PATCH_ROW_UNROLL
    for (int row = 0; row < PATCH_ROWS; row += PATCH_ROW_LANES, from += PATCH_ROW_LANES * row_stride) {
      const bool in_block = PATCH_ROWS % PATCH_ROW_LANES == 0 || first_row + row < PATCH_ROWS;
      const bool exists = column_exists && (PATCH_FOLD ? within(x + row * PATCH_FOLD, PATCH_EXTENTS.x)
                                                       : within(y + row, PATCH_EXTENTS.y));
      UNROLL for (int channel = 0; channel < PATCH_CHANNELS; channel += PATCH_CHANNEL_LANES) {
        if (!in_block) continue;
        copy_to_patch(to + channel * PATCH_PLANE_PITCH + row * PATCH_ROW_PITCH, from + channel * PATCH_CHANNEL_STRIDE,
                      exists && (channels == PATCH_CHANNELS || first_channel + channel < channels));
      }
    }
  }
}
