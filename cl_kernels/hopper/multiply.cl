// The warpgroups' main loop: they multiply stages, and hand them back.
//
// @param SLICES              instructions that multiply one stage, or one line of a spaced halo
// @param SOURCE_PART_BYTES   from one warpgroup's rows of the source to the next's
// @param SOURCE_SLICE_BYTES  from one instruction's terms of the source to the next's
// @param SOURCE_LAYOUT       the source's matrix descriptor, but for the address
// @param FACTOR_SLICE_BYTES  from one instruction's terms of the factor to the next's
// @param FACTOR_LAYOUT       the factor's matrix descriptor, but for the address
// @param KEEPS_TOPS          whether a long sum is set aside in local memory

#include "hopper/rings.cl"
#if IS_SHIFTED
#include "hopper/source_shifted.cl"
#endif
#if IS_AMENDED
#include "hopper/amend.cl"
#endif

// The empty barriers of the stages that the running multiplication is the last to read, or 0.
typedef struct {
  uint source, factor;
} Busy;

INLINE void hand_back(Busy busy) {
  if (lane() == 0 && busy.source != 0) arrive(busy.source);
  if (lane() == 0 && busy.factor != 0) arrive(busy.factor);
}

// Starts one stage's multiplication, and waits for the stage before. The factor is A, so that its 64 m are columns.
INLINE void multiply(float sums[ITEM_SUMS], uint factor_at, uint source_at) {
  begin_products(sums);
  UNROLL for (int slice = 0; slice < SLICES; ++slice) {
    start_product(sums, describe(FACTOR_LAYOUT, factor_at / 16 + slice * (FACTOR_SLICE_BYTES / 16)),
                  describe(SOURCE_LAYOUT, source_at / 16 + slice * (SOURCE_SLICE_BYTES / 16)));
  }
  end_products();
}

// What the multiplying warps read from.
typedef struct {
  Ring source, factor;
#if KEEPS_TOPS
  uint tops;  // this warpgroup's area
#endif
#if IS_SHIFTED
  Shifter shifter;
#endif
} Feed;

// Adds steps to the sums until `left` of them remain.
INLINE void add_steps(float sums[ITEM_SUMS], Feed* feed, Tile tile, Step* step, index_t left, const Sizes sizes) {
  Ring *source = &feed->source, *factor = &feed->factor;
  const uint source_part = row_part() * SOURCE_PART_BYTES, factor_part = column_part() * FACTOR_PART_BYTES;
  Busy busy = {0, 0};
  NO_UNROLL for (; step->left > left; advance(step, tile)) {
    const int uses = uses_of(tile, step->digits);
#if IS_AMENDED
    await_parity(amended_barrier(*source), source->parity);
#else
    await_parity(full_barrier(*source), source->parity);
#endif
#if IS_SHIFTED
    const uint source_at = shift_source(&feed->shifter, stage_at(*source), tile, step->digits, sizes) + source_part;
    if (lane() == 0) arrive(empty_barrier(*source));
    const uint last_use_frees = 0;
#else
    const uint source_at = stage_at(*source) + source_part, last_use_frees = empty_barrier(*source);
#endif
    FOR_EACH_USE(use, uses) {
      await_parity(full_barrier(*factor), factor->parity);
#if HAS_SPACED_HALO
      NO_UNROLL for (int line = 0, lines = lines_of(step->digits, sizes); line == 0 || line < lines; ++line) {
        multiply(sums, stage_at(*factor) + factor_part + line * SLICES * FACTOR_SLICE_BYTES,
                 source_at + line * SOURCE_USE_BYTES);
        if (line == 0) hand_back(busy);
      }
#else
      multiply(sums, stage_at(*factor) + factor_part, source_at + use_offset(tile, use));
      hand_back(busy);
#endif
      busy.source = use == uses - 1 ? last_use_frees : 0;
      busy.factor = empty_barrier(*factor);
      turn(factor);
    }
    turn(source);
  }
  await_sums(sums);
  hand_back(busy);
}
