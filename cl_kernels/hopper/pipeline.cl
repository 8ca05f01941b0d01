// The warp-specialised, persistent pipeline of all three passes. Two warps walk the work-group's tiles, and
// each keeps a ring of stages filling through the copy engine. The warpgroups walk the same tiles, multiply the stages,
// hand them back, and store.
//
// @param STORE               hopper/store_*.cl
// @param TILES               tiles of all splits
// @param SLICES              instructions that multiply one stage
// @param BLOCK_STEPS         the steps after which running sums are set aside, or 0
// @param HAS_MANY_BLOCKS     whether those blocks are too many to add up plainly
// @param SOURCE_STAGES       stages in the source's ring
// @param SOURCE_STAGE_BYTES  from one stage of the source to the next
// @param SOURCE_LOAD_BYTES   bytes that a step copies to a stage of the source
// @param SOURCE_PART_BYTES   from one warpgroup's rows of the source to the next's
// @param SOURCE_SLICE_BYTES  from one instruction's terms of the source to the next's
// @param SOURCE_LAYOUT       the source's matrix descriptor, but for the address
// @param FACTOR_STAGES       stages in the factor's ring
// @param FACTOR_LOAD_BYTES   bytes that a use copies to its stage
// @param FACTOR_PART_BYTES   from one warpgroup's columns of the factor to the next's
// @param FACTOR_SLICE_BYTES  from one instruction's terms of the factor to the next's
// @param FACTOR_LAYOUT       the factor's matrix descriptor, but for the address
// @param STAGING_BYTES       local memory for a warpgroup's sums on their way out
// @param JOINS               whether the splits are added up in this launch
// @param SOURCE_FETCH_BYTES  of the source, that each work-group fetches into the cache at its start
// @param FACTOR_FETCH_BYTES  the same of the factor

#include "common/prologue.cl"
#if HAS_MANY_BLOCKS
#include "common/long_sum.cl"
#endif
#include "hopper/view.cl"
#include STORE
#if IS_SHIFTED
#include "hopper/source_shifted.cl"
#endif
#if IS_AMENDED
#include "hopper/amend.cl"
#endif
#if JOINS
#include "matrix/join.cl"
#endif

#define FOR_EACH_TILE(index) NO_UNROLL for (index_t index = get_group_id(0); index < TILES; index += get_num_groups(0))
#define FOR_EACH_USE(use, uses) NO_UNROLL for (int use = 0; use == 0 || use < (uses); ++use)

enum { FACTOR_MAP, FIRST_SOURCE_MAP, FIRST_STORE_MAP = FIRST_SOURCE_MAP + SOURCE_MAPS };
#define MAPS (FIRST_STORE_MAP + WARPGROUPS * STORE_MAPS)
#define FACTOR_STAGE_BYTES (COLUMN_PARTS * FACTOR_PART_BYTES)

// Local memory. The stages start at multiples of 1024 bytes, the period of the swizzle.
#define FACTOR_RING_AT (SOURCE_STAGES * SOURCE_STAGE_BYTES)
#define RINGS_END (FACTOR_RING_AT + FACTOR_STAGES * FACTOR_STAGE_BYTES)
#if IS_SHIFTED
#define STAGING_AT (RINGS_END + 2 * SHIFTED_TILE_BYTES)
#else
#define STAGING_AT RINGS_END
#endif
#define DRAFTS_AT (STAGING_AT + WARPGROUPS * STAGING_BYTES)
#define BARRIERS_AT (DRAFTS_AT + MAPS * MAP_BYTES)
#define RING_BARRIERS (2 * (SOURCE_STAGES + FACTOR_STAGES))
#define BARRIERS (RING_BARRIERS + WARPGROUPS)

// Each stage has a barrier that completes when it is full, and behind that one for when it is empty again.
typedef struct {
  uint first_stage, stage_bytes, stages, first_barrier;
  uint stage, parity;
} Ring;

INLINE uint stage_at(Ring ring) { return ring.first_stage + ring.stage * ring.stage_bytes; }
INLINE uint full_barrier(Ring ring) { return ring.first_barrier + ring.stage * 16; }
INLINE uint empty_barrier(Ring ring) { return full_barrier(ring) + 8; }

INLINE void turn(Ring* ring) {
  if (++ring->stage == ring->stages) ring->stage = 0, ring->parity ^= 1;
}

INLINE void begin_filling(Ring ring, uint bytes) {
  await_parity(empty_barrier(ring), ring.parity ^ 1);
  arrive_expecting(full_barrier(ring), bytes);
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

INLINE void produce_source(Ring ring, Maps maps, const Sizes sizes) {
  FOR_EACH_TILE(index) {
    const Tile tile = open_tile(index, sizes);
    NO_UNROLL for (Step step = first_step(tile, sizes); step.left > 0; advance(&step, tile)) {
      begin_filling(ring, SOURCE_LOAD_BYTES);
      load_source(tile, step.digits, stage_at(ring), maps, full_barrier(ring), sizes);
      turn(&ring);
    }
  }
}

INLINE void produce_factor(Ring ring, Maps maps, const Sizes sizes) {
  FOR_EACH_TILE(index) {
    const Tile tile = open_tile(index, sizes);
    NO_UNROLL for (Step step = first_step(tile, sizes); step.left > 0; advance(&step, tile)) {
      FOR_EACH_USE(use, uses_of(tile, step.digits)) {
        begin_filling(ring, FACTOR_LOAD_BYTES);
        UNROLL for (int part = 0; part < COLUMN_PARTS; ++part) {
          load_factor(tile, step.digits, use, tile.index.column + part * PART_COLUMNS,
                      stage_at(ring) + part * FACTOR_PART_BYTES, maps.at, full_barrier(ring), sizes);
        }
        turn(&ring);
      }
    }
  }
}

#if IS_AMENDED
// Behind the other barriers, each stage of the source has one that completes when it is amended.
INLINE uint amended_barrier(Ring source) { return source.first_barrier + 8 * (BARRIERS + source.stage); }

INLINE void amend_source(Ring ring, Amendments amendments, const Sizes sizes) {
  const uint team = TEAMS == 1 ? 0 : (warp() - FIRST_AMENDER / 32) / (AMENDERS / 32);
  FOR_EACH_TILE(index) {
    const Tile tile = open_tile(index, sizes);
    NO_UNROLL for (Step step = first_step(tile, sizes); step.left > 0; advance(&step, tile)) {
      if (ring.stage % TEAMS == team) {
        amend_stage(tile, step.digits, stage_at(ring), full_barrier(ring), ring.parity, amendments, sizes);
        if (lane() == 0) arrive(amended_barrier(ring));
      }
      turn(&ring);
    }
  }
}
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
#if IS_SHIFTED
  Shifter shifter;
#endif
} Feed;

// Sums steps until `left` of them remain.
INLINE void sum_steps(float sums[ITEM_SUMS], Feed* feed, Tile tile, Step* step, index_t left, const Sizes sizes) {
  Ring *source = &feed->source, *factor = &feed->factor;
  const uint source_part = row_part() * SOURCE_PART_BYTES, factor_part = column_part() * FACTOR_PART_BYTES;
  Busy busy = {0, 0};
  UNROLL for (int i = 0; i < ITEM_SUMS; ++i) sums[i] = 0.0f;
  NO_UNROLL for (; step->left > left; advance(step, tile)) {
    const int uses = uses_of(tile, step->digits);
#if IS_AMENDED
    await_parity(amended_barrier(*source), source->parity);
#else
    await_parity(full_barrier(*source), source->parity);
#endif
#if IS_SHIFTED
    const uint source_at = gather_source(&feed->shifter, stage_at(*source), tile, step->digits, sizes) + source_part;
    if (lane() == 0) arrive(empty_barrier(*source));
    const uint last_use_frees = 0;
#else
    const uint source_at = stage_at(*source) + source_part, last_use_frees = empty_barrier(*source);
#endif
    FOR_EACH_USE(use, uses) {
      await_parity(full_barrier(*factor), factor->parity);
#if HAS_WIDE_HALO
      multiply(sums, stage_at(*factor) + factor_part, source_at + use_offset(tile, use));
#else
      multiply(sums, stage_at(*factor) + factor_part, source_at + use * SOURCE_USE_BYTES);
#endif
      hand_back(busy);
      busy.source = use == uses - 1 ? last_use_frees : 0;
      busy.factor = empty_barrier(*factor);
      turn(factor);
    }
    turn(source);
  }
  await_sums(sums);
  hand_back(busy);
}

#if JOINS
// Whether this warpgroup is the last of its part's splits, and so now holds the whole sums. The compiler must see that
// a warp agrees on this, or it moves the whole main loop to slower registers.
INLINE bool join_splits(Joint joint, float sums[ITEM_SUMS], const Sizes sizes) {
  leave_sums(joint, sums);
  sync_warpgroup(warp() / 4);
  if (!wave_uniform(sync_warpgroup_on_any(warp() / 4, is_elected() && arrives_last(joint, sizes)))) return false;
  add_up(joint, sums, sizes);
  return true;
}
#endif

INLINE void consume(Feed feed, Store store, Output output,
#if JOINS
                    global float* joints, ulong ticket,
#endif
                    const Sizes sizes) {
  FOR_EACH_TILE(index) {
    const Tile tile = open_tile(index, sizes);
    Step step = first_step(tile, sizes);
#if JOINS
    const Joint joint = open_joint(joints, ticket, index * WARPGROUPS + warp() / 4, tile.index.split, sizes);
#else
    prepare_store(&store, tile, sizes);
#endif

    float sums[ITEM_SUMS];
#if HAS_MANY_BLOCKS
    // Each block's first instruction overwrites the sums, so what is rounded away waits beside them.
    volatile float blocks[ITEM_SUMS], rests[ITEM_SUMS];
    clear_aside(blocks, ITEM_SUMS), clear_aside(rests, ITEM_SUMS);
    do {
      sum_steps(sums, &feed, tile, &step, max(step.left - BLOCK_STEPS, (index_t)0), sizes);
      take_back(rests, sums, ITEM_SUMS);
      set_aside(blocks, sums, ITEM_SUMS);
      UNROLL for (int i = 0; i < ITEM_SUMS; ++i) rests[i] = sums[i];
    } while (step.left > 0);
    take_back(blocks, sums, ITEM_SUMS);
#else
#if BLOCK_STEPS
    // A long sum goes block by block, which keeps its rounding error small. `volatile` spares the registers.
    volatile float blocks[ITEM_SUMS];
    UNROLL for (int i = 0; i < ITEM_SUMS; ++i) blocks[i] = 0.0f;
    do {
      sum_steps(sums, &feed, tile, &step, max(step.left - BLOCK_STEPS, (index_t)0), sizes);
      UNROLL for (int i = 0; i < ITEM_SUMS; ++i) blocks[i] = sums[i] += blocks[i];
    } while (step.left > 0);
#else
    sum_steps(sums, &feed, tile, &step, 0, sizes);
#endif
#endif

#if JOINS
    if (!join_splits(joint, sums, sizes)) continue;
    prepare_store(&store, tile, sizes);
#endif
    store_part(&store, output, tile, sums, sizes);
  }
  close_store();
}

// A stage is empty once every multiplying warp has handed it back. One lane sets all barriers up, since the card
// takes lanes with different barriers in turn, and is slow at it.
INLINE void init_barriers(uint barriers) {
  UNROLL for (int i = 0; i < BARRIERS; ++i)
      init_barrier(barriers + 8 * i, i < RING_BARRIERS && i % 2 ? 4 * WARPGROUPS : 1);
#if IS_AMENDED
  UNROLL for (int i = 0; i < SOURCE_STAGES; ++i) init_barrier(barriers + 8 * (BARRIERS + i), AMENDERS / 32);
#endif
  fence_for_copies();
}

INLINE void fetch_share_ahead(const global operand_t* operand, index_t bytes) {
  if (bytes > 0) fetch_bytes_ahead((const global uchar*)operand + get_group_id(0) * bytes, bytes);
}

KERNEL hopper(BUFFER(const operand_t, source), BUFFER(const operand_t, factor),
#if IS_SHIFTED
              BUFFER(const int, shifts),
#endif
#if HAS_IN_AFFINE
              AFFINE_PARAMETERS,
#endif
              BUFFER(uchar, maps),
#if JOINS
              BUFFER(float, joints), ulong ticket,
#endif
              OUTPUT_PARAMETERS, const Sizes sizes) {
#if IS_AMENDED
  local uchar memory[BARRIERS_AT + 8 * (BARRIERS + SOURCE_STAGES)] __attribute__((aligned(1024)));
#else
  local uchar memory[BARRIERS_AT + 8 * BARRIERS] __attribute__((aligned(1024)));
#endif
  const uint memory_at = (uint)(ulong)memory & 0x3ffff, barriers = memory_at + BARRIERS_AT;
  const Output output = OUTPUT_FROM_PARAMETERS;
  const Maps all_maps = {maps + maps_offset + get_group_id(0) * (MAPS * MAP_BYTES), memory_at + DRAFTS_AT};

  const Maps source_maps = maps_from(all_maps, FIRST_SOURCE_MAP), factor_map = maps_from(all_maps, FACTOR_MAP);
  source += source_offset;
  factor += factor_offset;

  // A small layer is mostly its start, so the four warps of the first warpgroup each take a part of that.
  const uint warpgroup = warp() / 4;
  if (warp() == 0 && lane() == 0) {
    fetch_share_ahead(factor, FACTOR_FETCH_BYTES);
    fetch_share_ahead(source, SOURCE_FETCH_BYTES);
  }
  if (warp() == 1) build_maps(source_maps, SOURCE_MAPS, source_shape(source, lane(), sizes));
  if (warp() == 2) build_maps(factor_map, 1, factor_shape(factor, sizes));
  if (warp() == 3 && lane() == 0) init_barriers(barriers);
  barrier(CLK_LOCAL_MEM_FENCE);

  const Ring source_ring = {memory_at, SOURCE_STAGE_BYTES, SOURCE_STAGES, barriers, 0, 0};
  const Ring factor_ring = {
      memory_at + FACTOR_RING_AT, FACTOR_STAGE_BYTES, FACTOR_STAGES, barriers + 16 * SOURCE_STAGES, 0, 0};
  if (warpgroup < WARPGROUPS) {
    const Store store =
        open_store(output, maps_from(all_maps, FIRST_STORE_MAP + warpgroup * STORE_MAPS),
                   memory + STAGING_AT + warpgroup * STAGING_BYTES, barriers + 8 * (RING_BARRIERS + warpgroup), sizes);
    Feed feed = {source_ring, factor_ring};
#if IS_SHIFTED
    feed.shifter = open_shifter(memory_at + RINGS_END, shifts + shifts_offset);
#endif
    consume(feed, store, output,
#if JOINS
            joints + joints_offset, ticket,
#endif
            sizes);
#if IS_AMENDED
  } else if (warp() >= FIRST_AMENDER / 32) {
    Amendments amendments = {source};
#if HAS_PROLOGUE
    amendments.prologue = (Prologue)PROLOGUE_FROM_PARAMETERS;
#endif
    amend_source(source_ring, amendments, sizes);
#endif
  } else if (lane() == 0 && warp() % 4 == 0) {
    produce_source(source_ring, source_maps, sizes);
  } else if (lane() == 0) {
    produce_factor(factor_ring, factor_map, sizes);
  }
}
