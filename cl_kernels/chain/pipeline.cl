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

INLINE int factor_byte(const local Piece* piece) { return piece->tile_m * piece->layout.line_bytes; }

// The factor's first stages can travel while the call before is still running.
INLINE void open_pipeline(Copies* copies, local Bench* bench, const local Piece* piece, Tile tile, Pipeline* pipeline,
                          const global operand_t* source, const global operand_t* factor) {
  const Guard padding = {piece->last_position, piece->guard_bits}, last_term = {0, NOWHERE};
  pipeline->source.tensor = source, pipeline->source.guard = padding;
  pipeline->factor.tensor = factor, pipeline->factor.guard = last_term;
  open_stager(&pipeline->source, piece->source_staging, piece, bench->rows, tile.rows, bench->source_terms, 0);
  open_stager(&pipeline->factor, piece->factor_staging, piece, bench->columns, tile.columns, bench->factor_terms,
              factor_byte(piece));
  pipeline->first_stages = min(tile.stages, STAGES - 1);
  NO_UNROLL for (int index = 0; index < pipeline->first_stages; ++index) {
    stage_next(copies, &pipeline->factor, stage_at(bench, index));
  }
}

INLINE void fill_pipeline(Copies* copies, local Bench* bench, Pipeline* pipeline) {
  NO_UNROLL for (int index = 0; index < STAGES - 1; ++index) {
    if (index < pipeline->first_stages) stage_next(copies, &pipeline->source, stage_at(bench, index));
    end_batch(copies);
  }
}

INLINE void run_pipeline(Copies* copies, local Bench* bench, const local Piece* piece, Tile tile, Part part,
                         Pipeline* pipeline, Sums sums) {
  const Wave wave = open_wave(bench->mailboxes + MAILBOX_BYTES / 4);
  const int line_bytes = piece->layout.line_bytes, round_bytes = piece->shares * STEP_BYTES;
  const Reader reader = open_reader(piece->layout, part.m * line_bytes + part.share * STEP_BYTES,
                                    part.n * line_bytes + part.share * STEP_BYTES + factor_byte(piece));
  int bytes_left = IS_EMULATED || !part.is_idle ? tile.terms * sizeof(operand_t) : 0;  // an emulation needs every wave

  NO_UNROLL for (int index = 0; index < tile.stages; ++index, bytes_left -= line_bytes) {
    AWAIT_BATCHES(copies, STAGES - 2);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (index + STAGES - 1 < tile.stages) {
      stage_next(copies, &pipeline->source, stage_at(bench, index + STAGES - 1));
      stage_next(copies, &pipeline->factor, stage_at(bench, index + STAGES - 1));
    }
    end_batch(copies);
    NO_UNROLL for (int byte = 0; byte < min(bytes_left, line_bytes); byte += round_bytes) {
      multiply_step(wave, sums, stage_at(bench, index), reader, byte);
    }
  }
}
