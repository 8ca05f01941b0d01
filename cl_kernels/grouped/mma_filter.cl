// The kernel of a grouped layer's bwd-weights on the matrix units. A stage holds the source of a tile, and then its dy.
// The UNIT sums each tile apart before it adds that to the totals: matrix units round towards zero, which adds up.
//
// @param UNIT         grouped/filter_warp.cl or grouped/filter_wave.cl
// @param BLOCK_TILES  the tiles after which the totals are set aside, or 0

#include UNIT
#if BLOCK_TILES
#include "common/long_sum.cl"

#define SUMS (sizeof(Sums) / sizeof(float))
#endif

#define STAGE_CHUNKS (SOURCE_STAGE_CHUNKS + IMAGES / RESULT_BUNDLE * RESULT_IMAGE_PITCH)

INLINE void stage_tile(Copies* copies, local uint4* staged, const global operand_t* source, const global operand_t* dy,
                       index_t index, const Sizes sizes) {
  if (index >= TILES) return;
  const Tile tile = tile_at(index, sizes);
  source_stage(copies, staged, source, tile.source, sizes);
  result_stage(copies, staged + SOURCE_STAGE_CHUNKS, dy, tile.result, sizes);
}

KERNEL grouped_mma_filter(BUFFER(const operand_t, source), BUFFER(const operand_t, dy),
#if HAS_IN_AFFINE
                          AFFINE_PARAMETERS,
#endif
                          OUTPUT_PARAMETERS, const Sizes sizes) {
  local uint4 staged[STAGES * STAGE_CHUNKS + 1 + MAILBOX_CHUNKS];
  OPEN_COPIES(copies, SOURCE_HELD_RUNS + RESULT_HELD_RUNS);
  local uint4* zeros = staged + STAGES * STAGE_CHUNKS;
  const Wave wave = open_wave(zeros + 1 + MAILBOX_CHUNKS);
  const Output output = OUTPUT_FROM_PARAMETERS;
  source += source_offset;
  dy += dy_offset;
  if (get_local_id(0) == 0) *zeros = 0;
  stage_tile(&copies, staged, source, dy, own_split(sizes), sizes);

  Sums totals = {0};
#if BLOCK_TILES
  volatile float aside[SUMS];
  clear_aside(aside, SUMS);
  uint turns = 0;
#endif
  int stage = 0;
  NO_UNROLL for (index_t index = own_split(sizes); index < TILES; index += SPLITS) {
    const int next_stage = (stage + 1) % STAGES;
    LAND_COPIES(copies, stage_tile(&copies, staged, source, dy, index, sizes));
    await_copies(&copies);
#if HAS_PROLOGUE
    source_change(staged + stage * STAGE_CHUNKS, (Prologue)PROLOGUE_FROM_PARAMETERS, tile_at(index, sizes).source,
                  sizes);
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
    if (COPIES_RUN_AHEAD) stage_tile(&copies, staged + next_stage * STAGE_CHUNKS, source, dy, index + SPLITS, sizes);
    add_tile(wave, &totals, staged + stage * STAGE_CHUNKS, zeros, tile_at(index, sizes).result, sizes);
#if BLOCK_TILES
    if (++turns % BLOCK_TILES == 0) set_aside(aside, (float*)totals.at, SUMS);
#endif
    if (!COPIES_RUN_AHEAD) barrier(CLK_LOCAL_MEM_FENCE);
    if (!COPIES_RUN_AHEAD) stage_tile(&copies, staged, source, dy, index + SPLITS, sizes);
#if IS_EMULATED
    barrier(CLK_LOCAL_MEM_FENCE);  // else PoCL lets the first work-item's branches above stand for all
#endif
    stage = next_stage;
  }
#if BLOCK_TILES
  take_back(aside, (float*)totals.at, SUMS);
#endif
  store_filter(output, &totals, sizes);
}
