// The warp-specialised, persistent pipeline of all three passes. The producers walk the work-group's tiles, and keep a
// ring of stages filling for each operand. The warpgroups walk the same tiles, multiply the stages, hand them back, and
// store.
//
// @param PRODUCERS           hopper/produce_*.cl
// @param SUMMING             hopper/sum_*.cl
// @param STORE               hopper/store_*.cl
// @param SOURCE_STAGE_BYTES  from one stage of the source to the next
// @param STAGING_BYTES       local memory for a warpgroup's sums on their way out
// @param TOPS_BYTES          and for those that it sets aside
// @param JOINS               whether the last split to arrive adds up all
// @param SPREADS             whether each split adds up a share
// @param HAS_JOINTS          whether either is so
// @param SOURCE_FETCH_BYTES  of the source, that each work-group fetches into the cache at its start
// @param FACTOR_FETCH_BYTES  the same of the factor

#include "common/prologue.cl"
#include "hopper/multiply.cl"
#include PRODUCERS
#include SUMMING
#include STORE
#if JOINS
#include "hopper/join.cl"
#endif

enum { FACTOR_MAP, FIRST_SOURCE_MAP, FIRST_STORE_MAP = FIRST_SOURCE_MAP + SOURCE_BLOCKS };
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
#define TOPS_AT (STAGING_AT + WARPGROUPS * STAGING_BYTES)
#define DRAFTS_AT (TOPS_AT + WARPGROUPS * TOPS_BYTES)
#define BARRIERS_AT (DRAFTS_AT + MAPS * MAP_BYTES)

INLINE void consume(Feed feed, Store store, Output output,
#if JOINS
                    global float* joints, ulong ticket,
#endif
                    const Sizes sizes) {
  FOR_EACH_TILE(index) {
    if (FACTOR_IS_RESIDENT) feed.factor.stage = feed.factor.parity = 0;
    const Tile tile = open_tile(index, sizes);
#if JOINS
    const Joint joint = open_joint(joints, ticket, part_number(tile.index), tile.index.split, sizes);
#else
    prepare_store(&store, tile, sizes);
#endif

    float sums[ITEM_SUMS];
    sum_tile(sums, &feed, tile, sizes);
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
  UNROLL for (int i = 0; i < BARRIERS; ++i) {
    const uint to_fill = i < 2 * SOURCE_STAGES ? SOURCE_ARRIVALS : FACTOR_ARRIVALS;
    init_barrier(barriers + 8 * i, i >= RING_BARRIERS ? 1 : i % 2 ? 4 * WARPGROUPS : to_fill);
  }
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
#if HAS_JOINTS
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

  const Ring source_ring = {memory_at, SOURCE_STAGE_BYTES, SOURCE_STAGES, barriers, 0, 0};
  const Ring factor_ring = {
      memory_at + FACTOR_RING_AT, FACTOR_STAGE_BYTES, FACTOR_STAGES, barriers + 16 * SOURCE_STAGES, 0, 0};
  const Supply sources = {source + source_offset, maps_from(all_maps, FIRST_SOURCE_MAP), source_ring};
  const Supply factors = {factor + factor_offset, maps_from(all_maps, FACTOR_MAP), factor_ring};

  // A small layer is mostly its start, so the four warps of the first warpgroup each take a part of that.
  const uint warpgroup = warp() / 4;
  if (warp() == 0 && lane() == 0) {
    fetch_share_ahead(factors.data, FACTOR_FETCH_BYTES);
    fetch_share_ahead(sources.data, SOURCE_FETCH_BYTES);
  }
  prepare_producers(sources, factors, sizes);
  if (warp() == 3 && lane() == 0) init_barriers(barriers);
  barrier(CLK_LOCAL_MEM_FENCE);

  if (warpgroup < WARPGROUPS) {
    Store store =
        open_store(output, maps_from(all_maps, FIRST_STORE_MAP + warpgroup * STORE_MAPS),
                   memory + STAGING_AT + warpgroup * STAGING_BYTES, barriers + 8 * (RING_BARRIERS + warpgroup), sizes);
#if SPREADS
    store.joints = joints + joints_offset, store.ticket = ticket;
#endif
    Feed feed = {source_ring, factor_ring};
#if KEEPS_TOPS
    feed.tops = memory_at + TOPS_AT + warpgroup * TOPS_BYTES;
#endif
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
    Amendments amendments = {sources.data};
#if HAS_PROLOGUE
    amendments.prologue = (Prologue)PROLOGUE_FROM_PARAMETERS;
#endif
    amend_source(source_ring, amendments, sizes);
#endif
  } else {
    produce(sources, factors, sizes);
  }
}
