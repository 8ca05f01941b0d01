// bwd-weights on the tensor cores. A warp takes one chunk of 8 source channels, and sums for each tap
//
//   dw[16 target channels, 8 source channels] += dy[16 target channels, 16 pixels] * x[16 pixels, 8 source channels]
//
// with as many blocks of 16 as cover its group. Products that join two groups land in sums that are never stored.

#define BLOCKS CEIL_DIV(GROUP_TARGETS, 16)
#define GROUP_CHUNKS CEIL_DIV(GROUP_TARGETS, 8)
#define SOURCE_STAGE_CHUNKS (IMAGES * SOURCE_IMAGE_PITCH)
#define STAGE_CHUNKS (SOURCE_STAGE_CHUNKS + IMAGES * TARGET_IMAGE_PITCH)

typedef struct {
  float at[TAPS][BLOCKS][4];
} Sums;

// Within the tile.
INLINE int first_target_of_warp(void) { return warp() * 8 / GROUP_SOURCES * GROUP_TARGETS; }

INLINE void stage_tile(local uint4* staged, const global operand_t* source, const global operand_t* target,
                       index_t index, const Sizes sizes) {
  if (index >= TILES) return;
  const Tile tile = tile_at(index, sizes);
  source_stage(staged, source, tile.source, sizes);
  target_stage(staged + SOURCE_STAGE_CHUNKS, target, tile.target, sizes);
}

// Where dy has no pixel, x is read from `zeros` too, since a NaN there must not reach taps that never meet it.
INLINE void add_32_pixels(local Exchange* exchange, Sums* sums, const local uint4* staged, const local uint4* zeros,
                          Corner corner, uint first_pixel, const Sizes sizes) {
  uint targets[2][BLOCKS][4];
  UNROLL for (int later = 0; later < 2; ++later) {
    const uint pixel = first_pixel + later * 16 + lane() / 16 * 8 + lane() % 8;
    UNROLL for (int block = 0; block < BLOCKS; ++block) {
      const int chunk = first_target_of_warp() / 8 + min(2 * block + lane() / 8 % 2, (uint)GROUP_CHUNKS - 1);
      const local uint4* row = staged + SOURCE_STAGE_CHUNKS + pixel * TARGET_PIXEL_PITCH + chunk;
      load_matrices(exchange, targets[later][block], pixel < CELLS ? row : zeros, true);
    }
  }

  const uint pixel = first_pixel + lane();
  const bool exists = pixel < CELLS && target_has(corner, first_target_of(pixel), sizes);
  const local uint4* first = staged + source_of_cell(pixel) + warp();
  UNROLL for (int tap = 0; tap < TAPS; ++tap) {
    uint sources[4];
    load_matrices(exchange, sources, exists ? first + source_of_tap(0, 0, tap) : zeros, true);
    UNROLL for (int index = 0; index < 2 * BLOCKS; ++index) {
      const int later = index / BLOCKS, block = index % BLOCKS;
      multiply(exchange, sums->at[tap][block], targets[later][block], sources + 2 * later, 16);
    }
  }
}

// Each tile is a block of the long sum: tensor cores round towards zero, which adds up.
INLINE void add_tile(local Exchange* exchange, Sums* totals, const local uint4* staged, const local uint4* zeros,
                     Corner corner, const Sizes sizes) {
  Sums sums = {0};
  NO_UNROLL for (int first_pixel = 0; first_pixel < CELLS; first_pixel += 32) {
    add_32_pixels(exchange, &sums, staged, zeros, corner, first_pixel, sizes);
  }
  UNROLL for (int index = 0; index < TAPS * BLOCKS; ++index) {
    UNROLL for (int i = 0; i < 4; ++i) totals->at[index / BLOCKS][index % BLOCKS][i] +=
        sums.at[index / BLOCKS][index % BLOCKS][i];
  }
}

INLINE void store_filter(Output output, const Sums* totals, const Sizes sizes) {
  const int source = warp() * 8 + lane() % 4 * 2;
  UNROLL for (int chunk = 0; chunk < GROUP_CHUNKS; ++chunk) {
    const int target = first_target_of_warp() + chunk * 8 + lane() / 4;
    const index_t channel = first_group() * GROUP_TARGETS + target;
    if (target / GROUP_TARGETS != source / GROUP_SOURCES || channel >= TARGET_C) continue;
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

KERNEL grouped_mma_filter(BUFFER(const operand_t, source), BUFFER(const operand_t, target), OUTPUT_PARAMETERS,
                          const Sizes sizes) {
  local uint4 staged[STAGES * STAGE_CHUNKS + 1];
  local Exchange exchange;
  local uint4* zeros = staged + STAGES * STAGE_CHUNKS;
  const Output output = OUTPUT_FROM_PARAMETERS;
  source += source_offset;
  target += target_offset;
  if (get_local_id(0) == 0) *zeros = 0;
  stage_tile(staged, source, target, own_split(), sizes);

  Sums totals = {0};
  int stage = 0;
  NO_UNROLL for (index_t index = own_split(); index < TILES; index += SPLITS) {
    const int next_stage = (stage + 1) % STAGES;
    finish_copies();
    barrier(CLK_LOCAL_MEM_FENCE);
    if (STAGES > 1) stage_tile(staged + next_stage * STAGE_CHUNKS, source, target, index + SPLITS, sizes);
    add_tile(&exchange, &totals, staged + stage * STAGE_CHUNKS, zeros, tile_at(index, sizes).target, sizes);
    if (STAGES == 1) barrier(CLK_LOCAL_MEM_FENCE);
    if (STAGES == 1) stage_tile(staged, source, target, index + SPLITS, sizes);
    stage = next_stage;
  }
  store_filter(output, &totals, sizes);
}
