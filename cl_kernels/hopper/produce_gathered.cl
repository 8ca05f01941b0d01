// The producers of a planar source. The last warps take the shares of all steps in turn, so each hides the others'
// latency. In bwd-weights they gather the factor too, and else one more warp has it copied.
//
// @param GATHERERS       warps that gather
// @param SOURCE_PLANE    from one channel of the source to the next. Compiled in, it costs a read no instruction
// @param GATHERS_FACTOR  whether the factor is planar too

#include "hopper/gather_share.cl"

#define FIRST_GATHERER (GROUP_SIZE / 32 - GATHERERS)
#define BLOCK_SHARES SHARES_OF(COPY_BOX, CHUNK)
#define SOURCE_ARRIVALS (SOURCE_BLOCKS * BLOCK_SHARES)

INLINE void gather_source(Supply source, Tile tile, index4 step, uint share, const Sizes sizes) {
  const uint block = SOURCE_BLOCKS == 1 ? 0 : share / BLOCK_SHARES;
  const Box box = {source_shape(source.data, block, sizes), source_place(tile, step, block, sizes), SOURCE_PLANE,
                   SOURCE_CHANNELS / GROUPS % CHUNK == 0};
  gather_share(box, CHUNK, share - block * BLOCK_SHARES, source.ring, block * SOURCE_BLOCK_BYTES);
}

#if GATHERS_FACTOR
// @param FACTOR_PLANE  the same of the factor
#define PART_SHARES SHARES_OF(BOX, PART_COLUMNS)
#define FACTOR_ARRIVALS (COLUMN_PARTS * PART_SHARES)
#define STEP_SHARES (SOURCE_ARRIVALS + FACTOR_ARRIVALS)

INLINE void gather_factor(Supply factor, Tile tile, index4 step, uint share, const Sizes sizes) {
  const uint part = share / PART_SHARES;
  const Box box = {factor_shape(factor.data, sizes), factor_place(tile, step, 0, part, sizes), FACTOR_PLANE,
                   COLUMNS % PART_COLUMNS == 0};
  gather_share(box, PART_COLUMNS, share % PART_SHARES, factor.ring, part * FACTOR_PART_BYTES);
}

INLINE void prepare_producers(Supply source, Supply factor, const Sizes sizes) {}
#else
#include "hopper/copy_stages.cl"

#define FACTOR_ARRIVALS 1
#define STEP_SHARES SOURCE_ARRIVALS

INLINE void prepare_producers(Supply source, Supply factor, const Sizes sizes) {
  if (warp() == 2) build_maps(factor.maps, 1, factor_shape(factor.data, sizes), OPERAND_ELEMENT);
}
#endif

INLINE void gather(Supply source, Supply factor, const Sizes sizes) {
  uint share = warp() - FIRST_GATHERER;
  FOR_EACH_TILE(index) {
    const Tile tile = open_tile(index, sizes);
    FOR_EACH_STEP(step, tile) {
      NO_UNROLL for (; share < SOURCE_ARRIVALS; share += GATHERERS)
          gather_source(source, tile, step.digits, share, sizes);
      turn(&source.ring);
#if GATHERS_FACTOR
      NO_UNROLL for (; share < STEP_SHARES; share += GATHERERS) {
        gather_factor(factor, tile, step.digits, share - SOURCE_ARRIVALS, sizes);
      }
      turn(&factor.ring);
#endif
      share -= STEP_SHARES;
    }
  }
}

INLINE void produce(Supply source, Supply factor, const Sizes sizes) {
#if GATHERS_FACTOR
  gather(source, factor, sizes);
#else
  if (warp() >= FIRST_GATHERER) {
    gather(source, factor, sizes);
  } else if (lane() == 0) {
    copy_factor(factor.ring, factor.maps, sizes);
  }
#endif
}
