// The unit of few_out.cl for NVIDIA's tensor cores. Slots are the instruction's rows, and lines its columns. A chunk is
// 32 channels.

#include "matrix/row_pairs.cl"
#include "tiled/few_out_source.cl"

#define WARP_W 16

typedef float Parts[WARP_H][2][LINES / 4];

INLINE int first_slot_of_lane(void) { return lane() / 4; }
INLINE int first_line_of_lane(void) { return lane() % 4 * 2; }

INLINE int filter_place(int column, int channel, int row, int x) {
  return (row * LINES + x * COLUMNS + column) * FILTER_PITCH + channel;
}

// Eight channels of a pixel, of which the first `channels` exist. A vector is always read and then masked, which also
// sorts its words into the registers that the instruction wants; else the compiler does that anew for every use.
INLINE uint4 load_channels(const global operand_t* source, index_t at, int channels, const Sizes sizes) {
#if HAS_PROLOGUE
  if (SOURCE_HAS_VECTORS) return *(const global uint4*)(source + (channels > 0 ? at : 0));  // masked once it is changed
#else
  if (SOURCE_HAS_VECTORS) return *(const global uint4*)(source + (channels > 0 ? at : 0)) & (uint)(-channels >> 31);
#endif
  union {
    uint4 bits;
    operand_t at[8];
  } pack;
  UNROLL for (int i = 0; i < 8; ++i) pack.at[i] = i < channels ? source[at + i * SOURCE_TERM_STRIDES.w] : INPUT_GAP;
  return pack.bits;
}

// `corner` is the lane's first slot and channel. Its 8 neighbouring channels serve as its terms of two instructions,
// which changes nothing since the filters' are taken in the same way.
INLINE void multiply_chunk(Wave wave, Parts parts, const global operand_t* source, Corner corner, int channels,
                           const local staged_t* filters, const Sizes sizes) {
  const index_t first = source_offset_of(corner, sizes);
  uint window[SLOTS_H][2][4];
  UNROLL for (int i = 0; i < SLOTS_H * 2; ++i) {
    const int y = i / 2, second = i % 2;
#if HAS_PAD_MODE
    const bool exists = true;
    const index_t at = slot_offset(corner, y, 8 * second, sizes);
#else
    const bool exists = has_input(corner.y + y, SOURCE_EXTENTS.y) && has_input(corner.x + 8 * second, SOURCE_EXTENTS.x);
    const index_t at = first + y * SOURCE_ROW_STRIDES.y + 8 * second * SOURCE_ROW_STRIDES.x;
#endif
    const uint4 words = load_channels(source, at, exists ? channels : 0, sizes);
    window[y][0][second] = words.x, window[y][0][second + 2] = words.y;
    window[y][1][second] = words.z, window[y][1][second + 2] = words.w;
  }
#if HAS_PROLOGUE
  Affine affines[8];
  load_lane_affines(affines, corner, channels);
  UNROLL for (int i = 0; i < SLOTS_H * 8; ++i) {
    const int y = i / 8, second = i / 4 % 2, pair = i % 4;
    uint* word = &window[y][pair / 2][second + pair % 2 * 2];
    *word = changed_word(*word, affines + 2 * pair, channels > 0 && has_slot(corner, y, 8 * second, sizes));
  }
#endif
  UNROLL for (int i = 0; i < TAPS_H * LINES / 8; ++i) {
    const int tap = i / (LINES / 8), at = i % (LINES / 8) * 2;
    const uint4 words = *(const local uint4*)(filters + 8 * i * FILTER_PITCH);
    const uint weights[2][2] = {{words.x, words.y}, {words.z, words.w}};
    UNROLL for (int j = 0; j < 2 * WARP_H; ++j) {
      const int step = j / WARP_H, y = j % WARP_H;
      if (!MEETS_H(y, tap)) continue;
      multiply_rows(wave, parts[y][0] + at, parts[y][1] + at, window[SLOT_H(y, tap)][step], weights[step]);
    }
  }
}

INLINE void multiply_plane(Wave wave, Parts parts, const global operand_t* source, Corner corner,
                           const local staged_t* filters, const Sizes sizes) {
  corner.channel += lane() % 4 * 8;
#pragma unroll CHUNK_UNROLL
  for (int chunk = 0; chunk < TERM_CHANNELS; chunk += 32, corner.channel += 32) {
    const int channel = chunk + lane() % 4 * 8;
    multiply_chunk(wave, parts, source, corner, TERM_CHANNELS % 32 == 0 ? 8 : TERM_CHANNELS - channel,
                   filters + lane() / 4 * FILTER_PITCH + channel, sizes);
  }
}

INLINE void share_row(local float* own, Parts parts, int y) {
  UNROLL for (int i = 0; i < 2 * LINES / 4; ++i) {
    const int j = i % (LINES / 4), second = i / (LINES / 4);
    own[(j / 2 * 8 + j % 2) * SLOT_PITCH + 8 * second] = parts[y][second][j];
  }
}
