// Copies one tile of a tensor, PART_TILE_PIXELS x PART_TILE_CHANNELS, into a packed one whose channels are contiguous.
// A pixel is whatever the other four dimensions count. Work-items read along the pixels, and write vectors of channels.

#define PART_VECTORS (PART_TILE_CHANNELS / VECTOR)

INLINE void part_repack(const global operand_t* from, global operand_t* to, index_t tile,
                        local BITS(operand, VECTOR) * vectors, const Sizes sizes) {
  const uint item = get_local_id(0);
  const index_t first_channel = take_digit(&tile, CEIL_DIV(PART_CHANNELS, PART_TILE_CHANNELS)) * PART_TILE_CHANNELS;
  const index_t first_pixel = tile * PART_TILE_PIXELS;

  // Past either end, the last element is read again: a copy that is padding is never read.
  index_t rest = min(first_pixel + (index_t)(item % PART_TILE_PIXELS), (index_t)PART_PIXELS - 1);
  index4 position;
  position.x = take_digit(&rest, PART_EXTENTS.x);
  position.y = take_digit(&rest, PART_EXTENTS.y);
  position.z = take_digit(&rest, PART_EXTENTS.z);
  position.w = rest;
  from = ADVANCE(const operand_t, from, offset_of(position, PART_STRIDES));

  const int vector_lanes = GROUP_SIZE / PART_TILE_PIXELS;
  UNROLL for (int turn = 0; turn < PART_VECTORS / vector_lanes; ++turn) {
    const int vector = item / PART_TILE_PIXELS + turn * vector_lanes;
    PACK(operand, VECTOR) pack;
    UNROLL for (int i = 0; i < VECTOR; ++i) {
      const index_t channel = first_channel + vector * VECTOR + i;
      const bool may_pass_end = PART_CHANNELS % PART_TILE_CHANNELS != 0;
      pack.at[i] = from[(may_pass_end ? min(channel, (index_t)PART_CHANNELS - 1) : channel) * PART_CHANNEL_STRIDE];
    }
    vectors[item % PART_TILE_PIXELS * (PART_VECTORS | 1) + vector] = pack.bits;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  UNROLL for (int turn = 0; turn < PART_TILE_PIXELS * PART_VECTORS / GROUP_SIZE; ++turn) {
    const int pixel = (item + turn * GROUP_SIZE) / PART_VECTORS, vector = item % PART_VECTORS;
    const index_t channel = first_channel + vector * VECTOR;
    if (first_pixel + pixel >= PART_PIXELS || channel >= PART_CHANNELS) continue;
    *(global BITS(operand, VECTOR)*)(to + (first_pixel + pixel) * PART_PITCH + channel) =
        vectors[pixel * (PART_VECTORS | 1) + vector];
  }
}
