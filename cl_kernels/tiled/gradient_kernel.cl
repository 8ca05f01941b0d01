// The kernel of the direct weight gradient:
//
//   dw[k, c, tap] = sum over pixels of dy[k, pixel] * x[c, the slot where pixel and tap meet]
//
// A work-group takes TILE_COLUMNS x TILE_CHANNELS filters at one depth, and one of SPLITS shares of the tiles of dy. It
// multiplies a staged tile by its input while the next is on its way. The UNIT supplies SUMS, OPEN_ASIDE(),
// multiply_tile() and store_sums().
//
// @param UNIT         tiled/spans.cl or tiled/few_weights_*.cl
// @param BLOCK_TILES  the tiles after which running sums are set aside, or 0

#include "tiled/gradient_tiles.cl"
#include UNIT
#if BLOCK_TILES
// @param HAS_MANY_BLOCKS  whether those are too many to add up plainly, which takes fewer registers
#include "common/long_sum.cl"
#endif

#define STAGES (HOLDS_COPIES ? 1 : 2)
#define STAGE_ELEMENTS (X_ELEMENTS + DY_ELEMENTS)

#if HAS_IN_AFFINE
KERNEL tiled_gradient(BUFFER(const operand_t, x), BUFFER(const operand_t, dy), AFFINE_PARAMETERS, OUTPUT_PARAMETERS,
                      const Sizes sizes) {
#else
KERNEL tiled_gradient(BUFFER(const operand_t, x), BUFFER(const operand_t, dy), OUTPUT_PARAMETERS, const Sizes sizes) {
#endif
  local staged_t memory[LOCAL_ELEMENTS] __attribute__((aligned(16)));
  Output output = OUTPUT_FROM_PARAMETERS;
  index_t split = get_group_id(0);
  Weight block = {0};
  block.k = take_digit(&split, CEIL_DIV(COLUMNS, TILE_COLUMNS)) * TILE_COLUMNS;
  block.c = take_digit(&split, CEIL_DIV(TERM_CHANNELS, TILE_CHANNELS)) * TILE_CHANNELS;
  block.z = take_digit(&split, TAPS_D);
  block.group = take_digit(&split, GROUPS);
  output.result += split * SPLIT_PITCH;

  float sums[SUMS] __attribute__((aligned(32))) = {0};
#if BLOCK_TILES
  OPEN_ASIDE(aside);
#endif
  OPEN_COPIES(copies, X_HELD_RUNS + DY_HELD_RUNS);
  Corner corner = {0};
  index_t tile = -1, staged = next_tile(split, block, sizes);
  NO_UNROLL for (uint turn = 0; tile < TILES;
                 ++turn, tile = staged, staged = next_tile(staged + SPLITS, block, sizes)) {
    Corner next = corner_of(staged, sizes);
#if HAS_PROLOGUE
    next.prologue = (Prologue)PROLOGUE_FROM_PARAMETERS;
#endif
    local staged_t* stage = memory + turn % STAGES * STAGE_ELEMENTS;
    if (staged < TILES) stage_tile(&copies, stage, x + x_offset, dy + dy_offset, next, block, sizes);
    if (tile >= 0) multiply_tile(sums, memory, (turn + 1) % STAGES * STAGE_ELEMENTS, corner, sizes);
#if BLOCK_TILES
    if (turn % BLOCK_TILES == 0 && tile >= 0 && staged < TILES) {
#if HAS_MANY_BLOCKS
      UNROLL for (int i = 0; i < SUMS; ++i) SET_ASIDE(aside[i], sums[i]);
#else
      UNROLL for (int i = 0; i < SUMS; ++i) aside[i] += sums[i], sums[i] = 0;
#endif
    }
#endif
    LAND_COPIES(copies, if (staged < TILES) stage_tile(&copies, stage, x, dy, next, block, sizes));
    corner = next;
    await_copies(&copies);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
#if BLOCK_TILES
  UNROLL for (int i = 0; i < SUMS; ++i) sums[i] += aside[i];
#endif
  store_sums(output, sums, memory, block, sizes);
}
