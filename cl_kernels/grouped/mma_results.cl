// The kernel of a grouped layer's fwd and bwd-data on the matrix units. Each wave keeps the weights of a few result
// channels, and a lane stores LANE_CHANNELS neighbours among them.
//
// @param UNIT  grouped/results_warp.cl or grouped/results_wave.cl

#include UNIT

#define STAGE_CHUNKS SOURCE_STAGE_CHUNKS

KERNEL grouped_mma(BUFFER(const operand_t, source), BUFFER(const operand_t, filter),
#if HAS_IN_AFFINE
                   AFFINE_PARAMETERS,
#endif
                   OUTPUT_PARAMETERS, const Sizes sizes) {
  local uint4 staged[STAGES * STAGE_CHUNKS + MAILBOX_CHUNKS];
  const Wave wave = open_wave(staged + STAGES * STAGE_CHUNKS + MAILBOX_CHUNKS);
  OPEN_COPIES(copies, SOURCE_HELD_RUNS);
  const Output output = OUTPUT_FROM_PARAMETERS;
  source += source_offset;
  source_stage(&copies, staged, source, tile_at(own_split(sizes), sizes).source, sizes);

  Weights weights;
  load_weights(&weights, filter + filter_offset, sizes);
  Channel channels[LANE_CHANNELS];
  UNROLL for (int i = 0; i < LANE_CHANNELS; ++i) channels[i] =
      load_channel(output, min(stored_channel(sizes) + i, (index_t)RESULT_CHANNELS - 1));

  int stage = 0;
  NO_UNROLL for (index_t index = own_split(sizes); index < TILES; index += SPLITS) {
    const int next_stage = (stage + 1) % STAGES;
    const bool has_next = index + SPLITS < TILES;
    const Corner next = tile_at(index + SPLITS, sizes).source;
    LAND_COPIES(copies, source_stage(&copies, staged, source, next, sizes));
    await_copies(&copies);
#if HAS_PROLOGUE
    source_change(staged + stage * STAGE_CHUNKS, (Prologue)PROLOGUE_FROM_PARAMETERS, tile_at(index, sizes).source,
                  sizes);
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
    if (COPIES_RUN_AHEAD && has_next) source_stage(&copies, staged + next_stage * STAGE_CHUNKS, source, next, sizes);
    multiply_tile(wave, output, channels, &weights, staged + stage * STAGE_CHUNKS, tile_at(index, sizes).result, sizes);
    if (!COPIES_RUN_AHEAD) barrier(CLK_LOCAL_MEM_FENCE);
    if (!COPIES_RUN_AHEAD && has_next) source_stage(&copies, staged, source, next, sizes);
#if IS_EMULATED
    barrier(CLK_LOCAL_MEM_FENCE);  // else PoCL lets the first work-item's branches above stand for all
#endif
    stage = next_stage;
  }
}
