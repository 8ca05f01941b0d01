// The tiles of a direct weight gradient, and the way of its sums into dw.

// An element of dw: the first of a work-group, or one counted from there.
typedef struct {
  index_t group, k, c, z, y, x;
} Weight;

INLINE Corner corner_of(index_t tile, const Sizes sizes) {
  Corner corner = {0};
  corner.x = take_digit(&tile, TILES_W) * TILE_W;
  corner.y = take_digit(&tile, TILES_H) * TILE_H;
  corner.z = HAS_DEPTH ? take_digit(&tile, OUT_EXTENTS.z) : 0;
  corner.image = tile * TILE_IMAGES;
  return corner;
}

INLINE index_t input_depth(Corner tile, Weight block) { return tile.z * STRIDE_D + block.z * DILATION_D - PAD_D; }

// The first tile from this one on, in steps of SPLITS, whose input is not all padding; or one past the last.
INLINE index_t next_tile(index_t tile, Weight block, const Sizes sizes) {
  while (HAS_DEPTH && tile < TILES && !within(input_depth(corner_of(tile, sizes), block), X_EXTENTS.z)) tile += SPLITS;
  return tile;
}

// A stage holds the input of a tile, and then its dy. A turned dy has its channels and its width exchanged.
INLINE void stage_tile(local staged_t* stage, const global operand_t* x, const global operand_t* dy, Corner tile,
                       Weight block, const Sizes sizes) {
  const index_t k = block.group * GROUP_K + block.k;
  const Corner gradient = {tile.image, DY_IS_TURNED ? tile.x : k, tile.z, tile.y, DY_IS_TURNED ? k : tile.x};
  const int planes =
      DY_IS_TURNED ? min(OUT_EXTENTS.x - tile.x, (index_t)TILE_W) : BLOCK_SHARE(GROUP_K, block.k, TILE_K);
  stage_dy(stage + X_ELEMENTS, dy, gradient, planes, sizes);

  const Corner input = {tile.image, block.group * GROUP_C + block.c, input_depth(tile, block),
                        tile.y * STRIDE_H - PAD_H, tile.x * STRIDE_W - PAD_W};
  stage_x(stage, x, input, BLOCK_SHARE(GROUP_C, block.c, TILE_C), sizes);
}

// Sums that lie beyond dw are dropped.
INLINE void store_weight(Output output, Weight block, Weight weight, float sum, const Sizes sizes) {
  const index_t k = block.k + weight.k, c = block.c + weight.c;
  if (k >= GROUP_K || c >= GROUP_C || weight.y >= FILTER_H || weight.x >= FILTER_W) return;
  const index4 position = (index4)(weight.x, weight.y, block.z, block.group * GROUP_K + k);
  store_result(output, load_channel(output, 0), offset_of(position, DW_STRIDES) + c * DW_CHANNEL_STRIDE, 0, sum);
}
