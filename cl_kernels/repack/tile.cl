// Copies one tile of a tensor into a packed one whose channels are contiguous.
// A pixel is whatever the other four dimensions count. Work-items write vectors of channels.
//
// @param SIDE_CHANNELS        channels of the tensor
// @param SIDE_CHANNEL_STRIDE  from one channel of the tensor to the next
// @param SIDE_READS_CHANNELS  whether neighbouring work-items read along the channels, and not along the pixels
// @param SIDE_PIXELS          pixels of the tensor
// @param SIDE_EXTENTS         extents of the four dimensions that pixels count
// @param SIDE_STRIDES         strides of the four dimensions that pixels count
// @param SIDE_PITCH           elements of a pixel in the copy
// @param SIDE_TILE_CHANNELS   channels of a tile
// @param SIDE_TILE_PIXELS     pixels of a tile

#include "repack/repack.cl"

#define SIDE_VECTORS (SIDE_TILE_CHANNELS / VECTOR)
#define SIDE_CHANNEL_TILES CEIL_DIV(SIDE_CHANNELS, SIDE_TILE_CHANNELS)

// Past either end, the last element is read again.
INLINE void side_read_tile(const global operand_t* from, index_t tile, local BITS(operand, VECTOR) * vectors,
                           const Sizes sizes) {
  const uint item = get_local_id(0);
  const index_t first_channel = take_digit(&tile, SIDE_CHANNEL_TILES) * SIDE_TILE_CHANNELS;
  UNROLL for (int turn = 0; turn < SIDE_TILE_PIXELS * SIDE_VECTORS / GROUP_SIZE; ++turn) {
    const uint index = item + turn * GROUP_SIZE;
    const int pixel = SIDE_READS_CHANNELS ? index / SIDE_VECTORS : item % SIDE_TILE_PIXELS;
    const int vector = SIDE_READS_CHANNELS ? item % SIDE_VECTORS : index / SIDE_TILE_PIXELS;
    const index4 at = digits_of(min(tile * SIDE_TILE_PIXELS + pixel, (index_t)SIDE_PIXELS - 1), SIDE_EXTENTS);
    const global operand_t* channels = ADVANCE(const operand_t, from, offset_of(at, SIDE_STRIDES));
    PACK(operand, VECTOR) pack;
    UNROLL for (int i = 0; i < VECTOR; ++i) {
      const index_t channel = first_channel + vector * VECTOR + i;
      const bool may_pass_end = SIDE_CHANNELS % SIDE_TILE_CHANNELS != 0;
      pack.at[i] = channels[(may_pass_end ? min(channel, (index_t)SIDE_CHANNELS - 1) : channel) * SIDE_CHANNEL_STRIDE];
    }
    vectors[pixel * (SIDE_VECTORS | 1) + vector] = BITS_OF(pack);
  }
}

#if MAKES_TRIPLES
// @param SIDE_LOW_PLACE        of the low part among the three: 0 or 1
// @param SIDE_PLACE_STRIDE     from one of those to the next, in the copy
// @param SIDE_SUMMED_CHANNELS  channels that have their three places side by side; or all, where images are summed
#define SIDE_WRITTEN_CHANNELS ROUND_UP(SIDE_CHANNELS, 8)

// The channels that fill a place up are summed too, so they are zeros.
INLINE void side_write_vector(global copy_t* pixel, index_t channel, BITS(operand, VECTOR) bits, const Sizes sizes) {
  const PACK(operand, VECTOR) values = {bits};
  uint lows[4], finite_highs[4], highs[4];
  UNROLL for (int i = 0; i < 4; ++i) {
    const Triple triple = triple_of(SIDE_CHANNELS % 8 == 0 || channel + i < SIDE_CHANNELS ? values.at[i] : 0.0f);
    lows[i] = triple.low, finite_highs[i] = triple.finite_high, highs[i] = triple.high;
  }
  global copy_t* first = pixel + channel + channel / SIDE_SUMMED_CHANNELS * 2 * SIDE_SUMMED_CHANNELS;
  *(global uint2*)(first + SIDE_LOW_PLACE * SIDE_PLACE_STRIDE) = upper_halves(lows);
  *(global uint2*)(first + (1 - SIDE_LOW_PLACE) * SIDE_PLACE_STRIDE) = upper_halves(finite_highs);
  *(global uint2*)(first + 2 * SIDE_PLACE_STRIDE) = upper_halves(highs);
}
#else
#define SIDE_WRITTEN_CHANNELS SIDE_CHANNELS

INLINE void side_write_vector(global copy_t* pixel, index_t channel, BITS(operand, VECTOR) bits, const Sizes sizes) {
  *(global BITS(operand, VECTOR)*)(pixel + channel) = bits;
}
#endif

INLINE void side_write_tile(global copy_t* to, index_t tile, const local BITS(operand, VECTOR) * vectors,
                            const Sizes sizes) {
  const uint item = get_local_id(0);
  const index_t first_channel = take_digit(&tile, SIDE_CHANNEL_TILES) * SIDE_TILE_CHANNELS;
  const index_t first_pixel = tile * SIDE_TILE_PIXELS;
  UNROLL for (int turn = 0; turn < SIDE_TILE_PIXELS * SIDE_VECTORS / GROUP_SIZE; ++turn) {
    const int pixel = (item + turn * GROUP_SIZE) / SIDE_VECTORS, vector = item % SIDE_VECTORS;
    const index_t channel = first_channel + vector * VECTOR;
    if (first_pixel + pixel >= SIDE_PIXELS || channel >= SIDE_WRITTEN_CHANNELS) continue;
    side_write_vector(to + (first_pixel + pixel) * SIDE_PITCH, channel, vectors[pixel * (SIDE_VECTORS | 1) + vector],
                      sizes);
  }
}
