// The kernel of a grouped layer's bwd-weights on the tensor cores. A warp takes one chunk of 8 source channels, and
// sums for each tap
//
//   dw[16 result channels, 8 source channels] += dy[16 result channels, 16 pixels] * x[16 pixels, 8 source channels]
//
// with as many blocks of 16 as cover its group. Products that join two groups land in sums that are never stored.

#include "grouped/mma.cl"

#define BLOCKS CEIL_DIV(GROUP_RESULTS, 16)
#define GROUP_CHUNKS CEIL_DIV(GROUP_RESULTS, 8)
#define SOURCE_STAGE_CHUNKS (IMAGES * SOURCE_IMAGE_PITCH)
#define STAGE_CHUNKS (SOURCE_STAGE_CHUNKS + IMAGES * RESULT_IMAGE_PITCH)

typedef struct {
  float at[TAPS][BLOCKS][4];
} Sums;

// Within the tile.
INLINE int first_result_of_warp(void) { return wave_index() * 8 / GROUP_SOURCES * GROUP_RESULTS; }

INLINE void stage_tile(Copies* copies, local uint4* staged, const global operand_t* source, const global operand_t* dy,
                       index_t index, const Sizes sizes) {
  if (index >= TILES) return;
  const Tile tile = tile_at(index, sizes);
  source_stage(copies, staged, source, tile.source, sizes);
  result_stage(copies, staged + SOURCE_STAGE_CHUNKS, dy, tile.result, sizes);
}

// Where dy has no pixel, x is read from `zeros` too, since a NaN there must not reach taps that never meet it.
INLINE void add_32_pixels(Wave wave, Sums* sums, const local uint4* staged, const local uint4* zeros, Corner corner,
                          uint first_pixel, const Sizes sizes) {
  uint results[2][BLOCKS][4];
  UNROLL for (int later = 0; later < 2; ++later) {
    const uint pixel = first_pixel + later * 16 + lane() / 16 * 8 + lane() % 8;
    UNROLL for (int block = 0; block < BLOCKS; ++block) {
      const int chunk = first_result_of_warp() / 8 + min(2 * block + lane() / 8 % 2, (uint)GROUP_CHUNKS - 1);
      const local uint4* row = staged + SOURCE_STAGE_CHUNKS + pixel * RESULT_PIXEL_PITCH + chunk;
      load_matrices(wave, results[later][block], pixel < CELLS ? row : zeros, true);
    }
  }

  const uint pixel = first_pixel + lane();
  const bool exists = pixel < CELLS && result_has(corner, first_result_of(pixel), sizes);
  const local uint4* first = staged + source_of_cell(pixel) + wave_index();
  UNROLL for (int tap = 0; tap < TAPS; ++tap) {
    uint sources[4];
    load_matrices(wave, sources, exists ? first + source_of_tap(0, 0, tap) : zeros, true);
    UNROLL for (int index = 0; index < 2 * BLOCKS; ++index) {
      const int later = index / BLOCKS, block = index % BLOCKS;
      multiply(wave, sums->at[tap][block], results[later][block], sources + 2 * later);
    }
  }
}

// Each tile is a block of the long sum: tensor cores round towards zero, which adds up.
INLINE void add_tile(Wave wave, Sums* totals, const local uint4* staged, const local uint4* zeros, Corner corner,
                     const Sizes sizes) {
  Sums sums = {0};
  NO_UNROLL for (int first_pixel = 0; first_pixel < CELLS; first_pixel += 32) {
    add_32_pixels(wave, &sums, staged, zeros, corner, first_pixel, sizes);
  }
  UNROLL for (int index = 0; index < TAPS * BLOCKS; ++index) {
    UNROLL for (int i = 0; i < 4; ++i) totals->at[index / BLOCKS][index % BLOCKS][i] +=
        sums.at[index / BLOCKS][index % BLOCKS][i];
  }
}

INLINE void store_filter(Output output, const Sums* totals, const Sizes sizes) {
  const int source = wave_index() * 8 + lane() % 4 * 2;
  UNROLL for (int chunk = 0; chunk < GROUP_CHUNKS; ++chunk) {
    const int result = first_result_of_warp() + chunk * 8 + lane() / 4;
    const index_t channel = first_group() * GROUP_RESULTS + result;
    if (result / GROUP_RESULTS != source / GROUP_SOURCES || channel >= RESULT_CHANNELS) continue;
    const index_t first = own_split() * SPLIT_PITCH + filter_offset_of(channel, source % GROUP_SOURCES, 0);
    UNROLL for (int tap = 0; tap < TAPS; ++tap) {
      UNROLL for (int i = 0; i < 2; i += RESULT_VECTOR) {
        const Channel plain = load_channel(output, 0);
        store_results(output, &plain, 0, first + filter_offset_of(0, i, tap), 0,
                      &totals->at[tap][chunk / 2][chunk % 2 * 2 + i]);
      }
    }
  }
}

KERNEL grouped_mma_filter(BUFFER(const operand_t, source), BUFFER(const operand_t, dy), OUTPUT_PARAMETERS,
                          const Sizes sizes) {
  local uint4 staged[STAGES * STAGE_CHUNKS + 1 + MAILBOX_CHUNKS];
  Copies copies = {0};
  local uint4* zeros = staged + STAGES * STAGE_CHUNKS;
  const Wave wave = open_wave(zeros + 1 + MAILBOX_CHUNKS);
  const Output output = OUTPUT_FROM_PARAMETERS;
  source += source_offset;
  dy += dy_offset;
  if (get_local_id(0) == 0) *zeros = 0;
  stage_tile(&copies, staged, source, dy, own_split(), sizes);

  Sums totals = {0};
  int stage = 0;
  NO_UNROLL for (index_t index = own_split(); index < TILES; index += SPLITS) {
    const int next_stage = (stage + 1) % STAGES;
    await_copies(&copies);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (STAGES > 1) stage_tile(&copies, staged + next_stage * STAGE_CHUNKS, source, dy, index + SPLITS, sizes);
    add_tile(wave, &totals, staged + stage * STAGE_CHUNKS, zeros, tile_at(index, sizes).result, sizes);
    if (STAGES == 1) barrier(CLK_LOCAL_MEM_FENCE);
    if (STAGES == 1) stage_tile(&copies, staged, source, dy, index + SPLITS, sizes);
#if IS_EMULATED
    barrier(CLK_LOCAL_MEM_FENCE);  // else PoCL lets the first work-item's branches above stand for all
#endif
    stage = next_stage;
  }
  store_filter(output, &totals, sizes);
}
