// Takes a tile through stages in local memory to its sums.
//
// @param UNIT  chain/unit_*.cl

#include "chain/stage.cl"
#include UNIT

typedef struct {
  Stager source, factor;
  int first_stages;  // that are on their way before any is multiplied
} Pipeline;

INLINE local char* stage_at(local Bench* bench, int index) { return (local char*)bench->stages[(uint)index % STAGES]; }

INLINE int factor_byte(const local Piece* piece) { return piece->tile_m * piece->pitch_bytes; }

// The factor's first stages can travel while the call before is still running.
INLINE Pipeline open_pipeline(Copies* copies, local Bench* bench, const local Piece* piece, Tile tile,
                              const global operand_t* source, const global operand_t* factor) {
  const Guard padding = {piece->last_position, piece->guard_bits}, last_term = {0, NOWHERE};
  Pipeline pipeline = {open_stager(piece->source_staging, source, padding, bench->rows, tile.rows, bench->source_terms,
                                   piece->tile_k, 0),
                       open_stager(piece->factor_staging, factor, last_term, bench->columns, tile.columns,
                                   bench->factor_terms, piece->tile_k, factor_byte(piece)),
                       min(tile.stages, STAGES - 1)};
  NO_UNROLL for (int index = 0; index < pipeline.first_stages; ++index) {
    stage_next(copies, &pipeline.factor, stage_at(bench, index));
  }
  return pipeline;
}

INLINE void fill_pipeline(Copies* copies, local Bench* bench, Pipeline* pipeline) {
  NO_UNROLL for (int index = 0; index < STAGES - 1; ++index) {
    if (index < pipeline->first_stages) stage_next(copies, &pipeline->source, stage_at(bench, index));
    end_batch(copies);
  }
}

INLINE void run_pipeline(Copies* copies, local Bench* bench, const local Piece* piece, Tile tile, Pipeline* pipeline) {
  const Wave wave = open_wave(bench->mailboxes + MAILBOX_BYTES / 4);
  const Part part = find_part(piece, tile);
  const int pitch = piece->pitch_bytes, round_bytes = piece->shares * STEP_BYTES;
  const int a = part.m * pitch + part.share * STEP_BYTES + a_offset(pitch);
  const int b = part.n * pitch + part.share * STEP_BYTES + b_offset(pitch) + factor_byte(piece);
  const int stage_bytes = piece->tile_k * sizeof(operand_t);
  int bytes_left = IS_EMULATED || !part.is_idle ? tile.terms * sizeof(operand_t) : 0;  // an emulation needs every wave

  Sums sums = {0};
  NO_UNROLL for (int index = 0; index < tile.stages; ++index, bytes_left -= stage_bytes) {
    AWAIT_BATCHES(copies, STAGES - 2);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (index + STAGES - 1 < tile.stages) {
      stage_next(copies, &pipeline->source, stage_at(bench, index + STAGES - 1));
      stage_next(copies, &pipeline->factor, stage_at(bench, index + STAGES - 1));
    }
    end_batch(copies);
    NO_UNROLL for (int byte = 0; byte < min(bytes_left, stage_bytes); byte += round_bytes) {
      multiply_step(wave, sums, stage_at(bench, index) + a + byte, stage_at(bench, index) + b + byte, pitch);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (!part.is_idle) leave_sums(bench, part, sums);
}
