// Direct weight gradient:
//
//   dw[k, c, tap] = sum over pixels of dy[k, pixel] * x[c, pixel * STRIDE + tap * DILATION - PAD]
//
// A work-group takes TILE_K x TILE_C filters at one depth, and one of SPLITS shares of the tiles of dy. It multiplies a
// staged tile by its input while the next is on its way. A unit supplies SUMS, multiply_tile() and store_sums().

#define STAGE_ELEMENTS (X_ELEMENTS + DY_ELEMENTS)

KERNEL tiled_gradient(BUFFER(const operand_t, x), BUFFER(const operand_t, dy), OUTPUT_PARAMETERS, const Sizes sizes) {
  local staged_t memory[LOCAL_ELEMENTS] __attribute__((aligned(16)));
  Output output = OUTPUT_FROM_PARAMETERS;
  index_t split = get_group_id(0);
  Weight block = {0};
  block.k = take_digit(&split, CEIL_DIV(GROUP_K, TILE_K)) * TILE_K;
  block.c = take_digit(&split, CEIL_DIV(GROUP_C, TILE_C)) * TILE_C;
  block.z = take_digit(&split, FILTER_D);
  block.group = take_digit(&split, GROUPS);
  output.result += split * SPLIT_PITCH;

  // Long sums go block by block, which keeps their rounding error small. BLOCK_TILES is 0 if one block is enough.
  float sums[SUMS] = {0}, earlier_blocks[SUMS] = {0};
  Corner corner = {0};
  index_t tile = -1, staged = next_tile(split, block, sizes);
  NO_UNROLL for (uint turn = 0; tile < TILES;
                 ++turn, tile = staged, staged = next_tile(staged + SPLITS, block, sizes)) {
    const Corner next = corner_of(staged, sizes);
    if (staged < TILES)
      stage_tile(memory + turn % 2 * STAGE_ELEMENTS, x + x_offset, dy + dy_offset, next, block, sizes);
    if (tile >= 0) multiply_tile(sums, memory, (turn + 1) % 2 * STAGE_ELEMENTS, corner, sizes);
    if (BLOCK_TILES > 0 && turn % max(BLOCK_TILES, 1) == 0) {
      UNROLL for (int i = 0; i < SUMS; ++i) earlier_blocks[i] += sums[i], sums[i] = 0;
    }
    corner = next;
    finish_copies();
  }
  if (BLOCK_TILES > 0) UNROLL for (int i = 0; i < SUMS; ++i) sums[i] += earlier_blocks[i];
  store_sums(output, sums, memory, block, sizes);
}
