// Keeps a ring filling through the copy engine, which takes one work-item.
//
// @param SOURCE_LOAD_BYTES  bytes that a step copies to a stage of the source
// @param FACTOR_LOAD_BYTES  bytes that a use copies to its stage

#include "hopper/rings.cl"

INLINE void begin_filling(Ring ring, uint bytes) {
  await_empty(ring);
  arrive_expecting(full_barrier(ring), bytes);
}

INLINE void copy_source(Ring ring, Maps maps, const Sizes sizes) {
  FOR_EACH_TILE(index) {
    const Tile tile = open_tile(index, sizes);
    FOR_EACH_STEP(step, tile) {
      begin_filling(ring, SOURCE_LOAD_BYTES);
      UNROLL for (int block = 0; block < SOURCE_BLOCKS; ++block) {
        load_box(stage_at(ring) + block * SOURCE_BLOCK_BYTES, map_at(maps, block),
                 source_place(tile, step.digits, block, sizes), full_barrier(ring), STREAMS_SOURCE);
      }
      turn(&ring);
    }
  }
}

INLINE void copy_factor(Ring ring, Maps maps, const Sizes sizes) {
  FOR_EACH_TILE(index) {
    const Tile tile = open_tile(index, sizes);
    FOR_EACH_STEP(step, tile) {
      FOR_EACH_USE(use, uses_of(tile, step.digits)) {
        begin_filling(ring, FACTOR_LOAD_BYTES);
        UNROLL for (int part = 0; part < COLUMN_PARTS * HALVES; ++part) {
          load_box(stage_at(ring) + part * FACTOR_PART_BYTES / HALVES, maps.at,
                   factor_place(tile, step.digits, use, part, sizes), full_barrier(ring), STREAMS_FACTOR);
        }
        turn(&ring);
      }
    }
    if (FACTOR_IS_RESIDENT) return;
  }
}
