// Takes a tile from its operands to its sums in local memory.
//
// @param UNIT  chain/unit_*.cl

#include "chain/direct.cl"
#include "chain/stage.cl"
#include UNIT

typedef struct {
  Operand source, factor;
  Guard guard;
  int tile_k, pitch_bytes, factor_bytes;  // the last is where the factor starts in a stage
  int ready_stages;                       // whose factor is on its way already
} Pipeline;

INLINE Pipeline open_pipeline(local Bench* bench, const local Piece* piece, Tile tile, const global operand_t* source,
                              const global operand_t* factor) {
  const Pipeline pipeline = {
      {piece->source_staging, source, bench->rows, bench->source_terms, piece->is_direct ? 0 : tile.rows},
      {piece->factor_staging, factor, bench->columns, bench->factor_terms, ROUND_UP(tile.columns, 4)},
      {piece->last_position, piece->guard_bits},
      piece->tile_k,
      piece->pitch_bytes,
      piece->is_direct ? 0 : piece->tile_m * piece->pitch_bytes,
      piece->factor_is_ready ? STAGES - 1 : 0};
  return pipeline;
}

INLINE local char* stage_at(local Bench* bench, int index) { return (local char*)bench->stages[(uint)index % STAGES]; }

// None before the first stage, and after the last.
INLINE int terms_of_stage(Pipeline pipeline, Tile tile, int index) {
  return index < 0 ? 0 : clamp(tile.padded_terms - index * pipeline.tile_k, 0, pipeline.tile_k);
}

INLINE void stage_factor(Copies* copies, local Bench* bench, Pipeline pipeline, Tile tile, int index) {
  stage(copies, pipeline.factor, pipeline.guard, index * pipeline.tile_k, terms_of_stage(pipeline, tile, index),
        stage_at(bench, index) + pipeline.factor_bytes);
}

// This much can be done while the call before is still running.
INLINE void stage_ready_factor(Copies* copies, local Bench* bench, Pipeline pipeline, Tile tile) {
  NO_UNROLL for (int index = 0; index < pipeline.ready_stages && index * pipeline.tile_k < tile.padded_terms; ++index) {
    stage_factor(copies, bench, pipeline, tile, index);
  }
}

INLINE void sum_tile(Copies* copies, local Bench* bench, const local Piece* piece, Pipeline pipeline, Tile tile) {
  const Wave wave = open_wave(bench->mailboxes + MAILBOX_BYTES / 4);
  const Part part = find_part(piece, tile);
  const int pitch = pipeline.pitch_bytes, round_terms = piece->shares * STEP_TERMS;
  const int a = part.m * pitch + part.share * STEP_BYTES;
  const int b = part.n * pitch + part.share * STEP_BYTES + pipeline.factor_bytes;
  const bool multiplies = IS_EMULATED ? !piece->is_direct : !part.is_idle;  // an emulation needs every wave

  Sums sums = {0};
  NO_UNROLL for (int index = 1 - STAGES; index * pipeline.tile_k < tile.padded_terms; ++index) {
    const int ahead = index + STAGES - 1, terms_ahead = terms_of_stage(pipeline, tile, ahead);
    if (terms_ahead > 0) {
      stage(copies, pipeline.source, pipeline.guard, ahead * pipeline.tile_k, terms_ahead, stage_at(bench, ahead));
      if (ahead >= pipeline.ready_stages) stage_factor(copies, bench, pipeline, tile, ahead);
    }
    end_batch(copies);

    const int terms = multiplies ? terms_of_stage(pipeline, tile, index) : 0;
    NO_UNROLL for (int term = 0; term < terms; term += round_terms) {
      const local char* corner = stage_at(bench, index) + term * sizeof(operand_t);
      multiply_step(wave, sums, corner + a, corner + b, pitch);
    }
    AWAIT_BATCHES(copies, STAGES - 2);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (!part.is_idle) leave_sums(bench, piece, tile, part, sums);
  if (piece->is_direct) sum_directly(bench, piece, tile, pipeline.source.tensor);
}
