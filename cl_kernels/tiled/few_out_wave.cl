// The unit of few_out.cl for AMD's and Intel's instructions. Lines are their rows, and slots their columns. A chunk is
// as many steps of 16 channels as give a lane whole vectors.

#include "matrix/wave_packed.cl"
#include "tiled/few_out_source.cl"

#define WARP_W MMA_N
#define BLOCKS (LINES / MMA_M)
#define LANE_CHANNELS ROUND_UP(B_TERMS, 8)
#define CHUNK_STEPS (LANE_CHANNELS / B_TERMS)
#define CHUNK (16 * CHUNK_STEPS)

typedef float Parts[WARP_H][BLOCKS][LANE_SUMS] __attribute__((aligned(32)));

typedef struct {
  uint words[SLOTS_H][LANE_CHANNELS / 2];
} Window;

INLINE int first_slot_of_lane(void) { return own_column(); }
INLINE int first_line_of_lane(void) { return first_sum_row(); }

INLINE int filter_place(int column, int channel, int row, int x) {
  const uint line = x * COLUMNS + column, within = (uint)channel % CHUNK;
  const int step = (uint)channel / CHUNK * CHUNK_STEPS + within % LANE_CHANNELS / B_TERMS;
  return row * LINES * FILTER_PITCH + (step * BLOCKS + line / MMA_M) * PACKED_ELEMENTS +
         packed_place(line % MMA_M, within / LANE_CHANNELS * B_TERMS + within % B_TERMS);
}

// Eight channels of a pixel, of which the first `channels` exist.
INLINE void fetch_channels(uint words[4], const global operand_t* first, int channels, const Sizes sizes) {
  if (SOURCE_HAS_VECTORS) {
    const uint4 run = fetch_run(first, 8, channels > 0);
    words[0] = run.x, words[1] = run.y, words[2] = run.z, words[3] = run.w;
    return;
  }
  UNROLL for (int i = 0; i < 8; ++i) {
    const uint element = fetch_run(first + i * SOURCE_TERM_STRIDES.w, 1, i < channels).x;
    words[i / 2] = i % 2 == 0 ? element : words[i / 2] | element << 16;
  }
}

INLINE void load_window(Window* window, const global operand_t* source, Corner corner, int chunk, const Sizes sizes) {
  const int channel = chunk + first_b_term() * CHUNK_STEPS;
  const index_t first = source_offset_of(corner, sizes) + channel * SOURCE_TERM_STRIDES.w;
  UNROLL for (int i = 0; i < SLOTS_H * LANE_CHANNELS / 8; ++i) {
    const int y = i / (LANE_CHANNELS / 8), later = i % (LANE_CHANNELS / 8) * 8;
#if HAS_PAD_MODE
    const int channels = TERM_CHANNELS % CHUNK == 0 ? 8 : TERM_CHANNELS - channel - later;
    const index_t at = slot_offset(corner, y, 0, sizes) + (channel + later) * SOURCE_TERM_STRIDES.w;
#else
    const bool exists = has_input(corner.y + y, SOURCE_EXTENTS.y) && has_input(corner.x, SOURCE_EXTENTS.x);
    const int channels = !exists ? 0 : TERM_CHANNELS % CHUNK == 0 ? 8 : TERM_CHANNELS - channel - later;
    const index_t at = first + y * SOURCE_ROW_STRIDES.y + later * SOURCE_TERM_STRIDES.w;
#endif
    fetch_channels(window->words[y] + later / 2, source + at, channels, sizes);
  }
}

#if HAS_PROLOGUE
INLINE void change_window(Window* window, Corner corner, int chunk, const Sizes sizes) {
  const int channel = chunk + first_b_term() * CHUNK_STEPS;
  corner.channel += channel;
  UNROLL for (int later = 0; later < LANE_CHANNELS; later += 8, corner.channel += 8) {
    const int channels = TERM_CHANNELS % CHUNK == 0 ? 8 : TERM_CHANNELS - channel - later;
    Affine affines[8];
    load_lane_affines(affines, corner, channels);
    UNROLL for (int i = 0; i < SLOTS_H * 4; ++i) {
      uint* word = &window->words[i / 4][later / 2 + i % 4];
      *word = changed_word(*word, affines + i % 4 * 2, channels > 0 && has_slot(corner, i / 4, 0, sizes));
    }
  }
}
#endif

INLINE void multiply_chunk(Wave wave, Parts parts, const Window* window, const local staged_t* filters) {
  UNROLL for (int i = 0; i < TAPS_H * CHUNK_STEPS * BLOCKS; ++i) {
    const int tap = i / (CHUNK_STEPS * BLOCKS), step = i / BLOCKS % CHUNK_STEPS, block = i % BLOCKS;
    const MmaA weights = read_packed(filters + tap * LINES * FILTER_PITCH + (step * BLOCKS + block) * PACKED_ELEMENTS);
    UNROLL for (int y = 0; y < WARP_H; ++y) {
      if (!MEETS_H(y, tap)) continue;
      add_product(wave, parts[y][block], weights, b_of_words(window->words[SLOT_H(y, tap)] + step * B_WORDS));
    }
  }
}

// Each chunk is on its way while the one before is multiplied.
INLINE void multiply_plane(Wave wave, Parts parts, const global operand_t* source, Corner corner,
                           const local staged_t* filters, const Sizes sizes) {
  Window next;
  load_window(&next, source, corner, 0, sizes);
#pragma unroll CHUNK_UNROLL
  for (int chunk = 0; chunk < TERM_CHANNELS; chunk += CHUNK) {
    Window window = next;
    if (chunk + CHUNK < TERM_CHANNELS) load_window(&next, source, corner, chunk + CHUNK, sizes);
#if HAS_PROLOGUE
    change_window(&window, corner, chunk, sizes);
#endif
    multiply_chunk(wave, parts, &window, filters + chunk * LINES);
  }
}

INLINE void share_row(local float* own, Parts parts, int y) {
  UNROLL for (int i = 0; i < BLOCKS * LANE_SUMS; ++i) {
    own[(i / LANE_SUMS * MMA_M + i % LANE_SUMS) * SLOT_PITCH] = parts[y][i / LANE_SUMS][i % LANE_SUMS];
  }
}
