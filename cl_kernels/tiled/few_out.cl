// Tensor cores for a result with few channels, such as a stem's input gradient.
//
// The filter's width joins the result's channels as the columns of the product, and its height joins the reduction:
//
//   part[row, slot, (tap x, column)] = sum over tap y and channels of source[row + tap y, slot] * factor
//   result[row, pixel, column]       = sum over tap x of part[row, pixel + tap x, (tap x, column)]
//
// Both sums visit only the pairs that meet, so no zero weight is multiplied. A warp takes 16 slots of WARP_H rows, and
// reads the source straight into its registers, 32 channels at a time. The second sum goes through local memory,
// ROUND_H rows of each warp at a time. A work-group keeps its filters, and takes every SHARES-th tile.
//
// @param WARP_H              rows of a warp
// @param WARPS_W             warps side by side
// @param ROUND_H             rows of each warp that go through local memory at once
// @param SLOTS_H             rows of the source that a warp reads
// @param SLOT_PITCH          from one line of parts to the next, in local memory
// @param CHUNK_UNROLL        chunks of 32 channels that are unrolled together
// @param SOURCE_HAS_VECTORS  whether 8 channels of the source can be read at once

#include "matrix/row_pairs.cl"
#include "tiled/result.cl"
#include "tiled/resident_filters.cl"

#define LINES ROUND_UP(TAPS_W* COLUMNS, 8)  // the product's columns
#define WARPS_H (TILE_H / WARP_H)
#define PERIODS (TILE_W / PERIOD_W)

typedef float Parts[WARP_H][2][LINES / 4];

INLINE int filter_place(int column, int channel, int row, int x) {
  return (row * LINES + x * COLUMNS + column) * FILTER_PITCH + channel;
}

// Eight channels of a pixel, of which the first `channels` exist. A vector is always read and then masked, which also
// sorts its words into the registers that the instruction wants; else the compiler does that anew for every use.
INLINE uint4 load_channels(const global operand_t* source, index_t at, int channels, const Sizes sizes) {
  if (SOURCE_HAS_VECTORS) return *(const global uint4*)(source + (channels > 0 ? at : 0)) & (uint)(-channels >> 31);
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
  const index_t first = offset_of((index4)(corner.x, corner.y, corner.z, corner.image), SOURCE_ROW_STRIDES) +
                        corner.channel * SOURCE_TERM_STRIDES.w;
  uint window[SLOTS_H][2][4];
  UNROLL for (int i = 0; i < SLOTS_H * 2; ++i) {
    const int y = i / 2, second = i % 2;
    const bool exists = has_input(corner.y + y, SOURCE_EXTENTS.y) && has_input(corner.x + 8 * second, SOURCE_EXTENTS.x);
    const index_t at = first + y * SOURCE_ROW_STRIDES.y + 8 * second * SOURCE_ROW_STRIDES.x;
    const uint4 words = load_channels(source, at, exists ? channels : 0, sizes);
    window[y][0][second] = words.x, window[y][0][second + 2] = words.y;
    window[y][1][second] = words.z, window[y][1][second + 2] = words.w;
  }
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

// Adds all that the lane's slots, from `corner` on, meet in one plane of the filters.
INLINE void multiply_plane(Wave wave, Parts parts, const global operand_t* source, Corner corner,
                           const local staged_t* filters, const Sizes sizes) {
  const int lane = (uint)get_local_id(0) % 32;
  corner.channel += lane % 4 * 8;
#pragma unroll CHUNK_UNROLL
  for (int chunk = 0; chunk < TERM_CHANNELS; chunk += 32, corner.channel += 32) {
    const int channel = chunk + lane % 4 * 8;
    multiply_chunk(wave, parts, source, corner, TERM_CHANNELS % 32 == 0 ? 8 : TERM_CHANNELS - channel,
                   filters + lane / 4 * FILTER_PITCH + channel, sizes);
  }
}

// `shared` holds parts as [warp row][row][line][slot]. `tile` is the pixel of its first row.
INLINE void store_round(Output output, const local float* shared, index4 tile, index_t channel, const Sizes sizes) {
  NO_UNROLL for (int index = get_local_id(0); index < COLUMNS * PERIODS * WARPS_H; index += GROUP_SIZE) {
    int band = index, column = RESULT_COLUMN_STRIDE == 1 ? take_lane(&band, COLUMNS) : 0;
    const int period = take_lane(&band, PERIODS);
    if (RESULT_COLUMN_STRIDE != 1) column = take_lane(&band, COLUMNS);
    const local float* own = shared + (band * ROUND_H * LINES + column) * SLOT_PITCH + period * ADVANCE_W;
    const index4 corner = tile + (index4)(period * PERIOD_W, band * WARP_H, 0, 0);
    const Channel constants = load_channel(output, channel + column);
    const Output moved = output_from(output, corner, channel + column, sizes);

    UNROLL for (int i = 0; i < ROUND_H * PERIOD_W; ++i) {
      const int y = i / PERIOD_W, x = i % PERIOD_W;
      float sum = 0;
      UNROLL for (int tap = 0; tap < TAPS_W; ++tap) {
        if (MEETS_W(x, tap)) sum += own[(y * LINES + tap * COLUMNS) * SLOT_PITCH + SLOT_W(x, tap)];
      }
      if (corner.x + x >= ROW_EXTENTS.x || corner.y + y >= ROW_EXTENTS.y) continue;
      store_at(moved, &constants, 0, (index4)(x, y, 0, 0), 0, &sum, sizes);
    }
  }
}

KERNEL tiled_few_out(BUFFER(const operand_t, source), BUFFER(const operand_t, factor), OUTPUT_PARAMETERS,
                     const Sizes sizes) {
  local staged_t memory[LOCAL_ELEMENTS] __attribute__((aligned(16)));
  local float shared[WARPS_H * ROUND_H * LINES * SLOT_PITCH];
  const Output output = OUTPUT_FROM_PARAMETERS;
  const Wave wave = open_wave(memory + LOCAL_ELEMENTS);
  index_t share = get_group_id(0);
  const index_t group = take_digit(&share, GROUPS);
  stage_filters(memory, factor + factor_offset + group * FACTOR_GROUP_STRIDE, COLUMNS);
  barrier(CLK_LOCAL_MEM_FENCE);

  int band = get_local_id(0);
  const int lane = take_lane(&band, 32), slot = take_lane(&band, WARPS_W) * 16 + lane / 4;
  local float* own = shared + (band * ROUND_H * LINES + lane % 4 * 2) * SLOT_PITCH + slot;

  NO_UNROLL for (index_t index = share; index < TILES; index += SHARES) {
    const index4 tile = corner_of(index, sizes);
    Parts parts = {{{0}}};
    NO_UNROLL for (int tap = 0; tap < TAPS_D; ++tap) {
      Corner corner =
          source_corner(tile + (index4)(0, band * WARP_H, 0, 0), group * TERM_CHANNELS, source_depth(tile, tap, sizes));
      if (corner.z < 0) continue;
      corner.x += slot;
      multiply_plane(wave, parts, source + source_offset, corner, memory + filter_place(0, 0, tap * TAPS_H, 0), sizes);
    }
    UNROLL for (int first = 0; first < WARP_H; first += ROUND_H) {
      barrier(CLK_LOCAL_MEM_FENCE);
      UNROLL for (int i = 0; i < ROUND_H * 2 * LINES / 4; ++i) {
        const int j = i % (LINES / 4), second = i / (LINES / 4) % 2, y = i / (LINES / 2);
        own[(y * LINES + j / 2 * 8 + j % 2) * SLOT_PITCH + 8 * second] = parts[first + y][second][j];
      }
      barrier(CLK_LOCAL_MEM_FENCE);
      store_round(output, shared, tile + (index4)(0, first, 0, 0), group * COLUMNS, sizes);
    }
  }
}
