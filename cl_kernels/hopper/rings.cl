// The rings of stages, and the walk over tiles and steps that all warps of a work-group make alike.
//
// @param TILES          tiles of all splits
// @param SOURCE_STAGES  stages in the source's ring
// @param FACTOR_STAGES  stages in the factor's ring
// @param FACTOR_IS_RESIDENT  whether that holds all of a tile's, and is filled only once

#include "hopper/view.cl"

#if PAIRS_PHASES
#define FOR_EACH_TILE(index) \
  NO_UNROLL for (index_t index = 2 * get_group_id(0); index < TILES; index += index % 2 ? 2 * get_num_groups(0) - 1 : 1)
#else
#define FOR_EACH_TILE(index) NO_UNROLL for (index_t index = get_group_id(0); index < TILES; index += get_num_groups(0))
#endif
#define FOR_EACH_STEP(step, tile) \
  NO_UNROLL for (Step step = first_step(tile, sizes); step.left > 0; advance(&step, tile))
#define FOR_EACH_USE(use, uses) NO_UNROLL for (int use = 0; use == 0 || use < (uses); ++use)

#define RING_BARRIERS (2 * (SOURCE_STAGES + FACTOR_STAGES))
#define BARRIERS (RING_BARRIERS + WARPGROUPS)  // with one for each store

// Each stage has a barrier that completes when it is full, and behind that one for when it is empty again.
typedef struct {
  uint first_stage, stage_bytes, stages, first_barrier;
  uint stage, parity;
} Ring;

INLINE uint stage_at(Ring ring) { return ring.first_stage + ring.stage * ring.stage_bytes; }
INLINE uint full_barrier(Ring ring) { return ring.first_barrier + ring.stage * 16; }
INLINE uint empty_barrier(Ring ring) { return full_barrier(ring) + 8; }
INLINE void await_empty(Ring ring) { await_parity(empty_barrier(ring), ring.parity ^ 1); }

INLINE void turn(Ring* ring) {
  if (++ring->stage == ring->stages) ring->stage = 0, ring->parity ^= 1;
}

// A split's share of a tile's steps.
typedef struct {
  index4 digits;
  index_t left;
} Step;

INLINE Step first_step(Tile tile, const Sizes sizes) {
  const index_t steps = tile.steps.x * tile.steps.y * tile.steps.z * tile.steps.w, share = CEIL_DIV(steps, SPLITS);
  const index_t first = tile.index.split * share;
  const Step step = {SPLITS > 1 ? digits_of(first, max(tile.steps, (index_t)1)) : (index4)0, min(share, steps - first)};
  return step;
}

INLINE void advance(Step* step, Tile tile) {
  --step->left;
  if (++step->digits.x == tile.steps.x) step->digits.x = 0, ++step->digits.y;
  if (step->digits.y == tile.steps.y) step->digits.y = 0, ++step->digits.z;
  if (step->digits.z == tile.steps.z) step->digits.z = 0, ++step->digits.w;
}

// What a producer fills a ring from.
typedef struct {
  const global operand_t* data;
  Maps maps;
  Ring ring;
} Supply;
