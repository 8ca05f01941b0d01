// Direct weight gradient:  dw[k, c, tap] = sum over pixels of dy[k, pixel] * x[c, pixel * STRIDE + tap * DILATION -
// PAD]
//
// A work-group takes DY_CHANNELS x X_CHANNELS filters, and one of SPLITS shares of the tiles of dy. It multiplies a
// staged tile by its input rows while the next is on its way.
//
// A work-item keeps ITEM_K filters' blocks of ITEM_TAPS_H x ITEM_TAPS_W taps in registers. It takes a strip of the
// tile, SPAN pixels wide and STRIP_H high, and goes down its input rows with a window of dy's rows in registers, so
// that it reads each value once. SPAN_LANES work-items share the strips, and add up their sums at the end.

#define SPAN 4
#define K_LANES (DY_CHANNELS / ITEM_K)
#define BLOCKS_H CEIL_DIV(FILTER_H, ITEM_TAPS_H)
#define BLOCKS_W CEIL_DIV(FILTER_W, ITEM_TAPS_W)
#define OWNERS (K_LANES * X_CHANNELS * BLOCKS_H * BLOCKS_W)
#define SPAN_LANES (GROUP_SIZE / OWNERS)
#define SPANS_ACROSS (DY_WIDTH / SPAN)
#define STRIPS_DOWN (DY_ROWS / STRIP_H)
#define WINDOW_H ((STRIP_H - 1) * STRIDE_H + (ITEM_TAPS_H - 1) * DILATION_H + 1)
#define WINDOW_W (X_SKEW + (SPAN - 1) * STRIDE_W + (ITEM_TAPS_W - 1) * DILATION_W + 1)
#define STAGE_FLOATS (X_FLOATS + DY_FLOATS)

// Sum (j, r, s) belongs to the work-item's filter j, which is K_LANES * j after its first.
#define SUMS (ITEM_K * ITEM_TAPS_H * ITEM_TAPS_W)
#define SUM_INDEX(j, r, s) (((j) * ITEM_TAPS_H + (r)) * ITEM_TAPS_W + (s))

// An element of dw: the first of a work-group, or of a work-item within its group.
typedef struct {
  index_t group, k, c, z, y, x;
} Weight;

INLINE Weight first_weight_of(int owner) {
  Weight first = {0};
  first.k = take_lane(&owner, K_LANES);
  first.c = take_lane(&owner, X_CHANNELS);
  first.x = take_lane(&owner, BLOCKS_W) * ITEM_TAPS_W;
  first.y = owner * ITEM_TAPS_H;
  return first;
}

INLINE Corner corner_of(index_t tile, const Sizes sizes) {
  Corner corner = {0};
  corner.x = take_digit(&tile, TILES_W) * DY_WIDTH;
  corner.y = take_digit(&tile, TILES_H) * DY_ROWS;
  corner.z = take_digit(&tile, DY_EXTENTS.z);
  corner.image = tile * DY_IMAGES;
  return corner;
}

INLINE index_t input_depth(Corner tile, Weight block) { return tile.z * STRIDE_D + block.z * DILATION_D - PAD_D; }

// The first tile from this one on, in steps of SPLITS, whose input is not all padding; or one past the last.
INLINE index_t next_tile(index_t tile, Weight block, const Sizes sizes) {
  while (HAS_DEPTH && tile < TILES && !within(input_depth(corner_of(tile, sizes), block), X_EXTENTS.z)) tile += SPLITS;
  return tile;
}

INLINE void stage_tile(local float* stage, const global operand_t* x, const global operand_t* dy, Corner tile,
                       Weight block, const Sizes sizes) {
  const Corner input = {tile.image, block.group * GROUP_C + block.c, input_depth(tile, block),
                        tile.y * STRIDE_H - PAD_H, tile.x * STRIDE_W - PAD_W - X_SKEW};
  stage_x(stage, x, input, BLOCK_SHARE(GROUP_C, block.c, X_CHANNELS), sizes);
  tile.channel = block.group * GROUP_K + block.k;
  stage_dy(stage + X_FLOATS, dy, tile, BLOCK_SHARE(GROUP_K, block.k, DY_CHANNELS), sizes);
}

INLINE void multiply_strip(float* sums, const local float* x, const local float* dy) {
  float gradients[STRIP_H][ITEM_K][SPAN];
  UNROLL for (int row = 0; row < WINDOW_H; ++row) {
    if (row % STRIDE_H == 0 && row / STRIDE_H < STRIP_H) {
      UNROLL for (int j = 0; j < ITEM_K; ++j) {
        LOAD_RUN(gradients[row / STRIDE_H][j], dy + j * K_LANES * DY_PLANE_PITCH + row / STRIDE_H * DY_ROW_PITCH, SPAN)
      }
    }
    float inputs[RUN_FLOATS(WINDOW_W)];
    LOAD_RUN(inputs, x + row * X_ROW_PITCH, WINDOW_W)
    UNROLL for (int y = 0; y < STRIP_H; ++y) {
      const int reach = row - y * STRIDE_H, r = reach / DILATION_H;
      if (reach < 0 || reach % DILATION_H != 0 || r >= ITEM_TAPS_H) continue;
      UNROLL for (int pixel = 0; pixel < SPAN; ++pixel) {
        UNROLL for (int i = 0; i < ITEM_K * ITEM_TAPS_W; ++i) {
          const int j = i / ITEM_TAPS_W, s = i % ITEM_TAPS_W;
          sums[SUM_INDEX(j, r, s)] += gradients[y][j][pixel] * inputs[X_SKEW + pixel * STRIDE_W + s * DILATION_W];
        }
      }
    }
  }
}

// For strips that cross the edge of dy: zeros beyond it would carry a NaN in x to taps that never meet it.
INLINE void multiply_pixel(float* sums, const local float* x, const local float* dy) {
  UNROLL for (int tap = 0; tap < ITEM_TAPS_H * ITEM_TAPS_W; ++tap) {
    const int r = tap / ITEM_TAPS_W, s = tap % ITEM_TAPS_W;
    const float input = x[r * DILATION_H * X_ROW_PITCH + X_SKEW + s * DILATION_W];
    UNROLL for (int j = 0; j < ITEM_K; ++j) sums[SUM_INDEX(j, r, s)] += dy[j * K_LANES * DY_PLANE_PITCH] * input;
  }
}

INLINE void multiply_tile(float* sums, const local float* x, const local float* dy, Corner tile, const Sizes sizes) {
  NO_UNROLL for (int strip = get_local_id(0) / OWNERS; strip < SPANS_ACROSS * STRIPS_DOWN * DY_IMAGES;
                 strip += SPAN_LANES) {
    int image = strip;
    const int left = take_lane(&image, SPANS_ACROSS) * SPAN, top = take_lane(&image, STRIPS_DOWN) * STRIP_H;
    const int width = min(DY_EXTENTS.x - tile.x - left, (index_t)SPAN);
    const int height = tile.image + image < DY_EXTENTS.w ? min(DY_EXTENTS.y - tile.y - top, (index_t)STRIP_H) : 0;
    const local float* inputs = x + (image * X_ROWS + top * STRIDE_H) * X_ROW_PITCH + left * STRIDE_W;
    const local float* gradients = dy + (image * DY_ROWS + top) * DY_ROW_PITCH + left;
    if (width == SPAN && height == STRIP_H) {
      multiply_strip(sums, inputs, gradients);
      continue;
    }
    NO_UNROLL for (int y = 0; y < height; ++y) {
      NO_UNROLL for (int pixel = 0; pixel < width; ++pixel) {
        multiply_pixel(sums, inputs + y * STRIDE_H * X_ROW_PITCH + pixel * STRIDE_W,
                       gradients + y * DY_ROW_PITCH + pixel);
      }
    }
  }
}

// Adds up and stores `count` sums of every owner, from `first` on, which lie in `shares` as [sum][work-item].
INLINE void store_shares(Output output, const local float* shares, int first, int count, Weight block, index_t split,
                         const Sizes sizes) {
  NO_UNROLL for (int index = get_local_id(0); index < count * OWNERS; index += GROUP_SIZE) {
    int owner = index;
    const int share = take_lane(&owner, count);
    float total = 0;
#pragma unroll 4
    for (int lane = 0; lane < SPAN_LANES; ++lane) total += shares[share * SHARE_PITCH + lane * OWNERS + owner];

    const Weight item = first_weight_of(owner);
    int j = first + share;
    const index_t x = item.x + take_lane(&j, ITEM_TAPS_W), y = item.y + take_lane(&j, ITEM_TAPS_H);
    const index_t k = block.k + item.k + j * K_LANES, c = block.c + item.c;
    if (k >= GROUP_K || c >= GROUP_C || y >= FILTER_H || x >= FILTER_W) continue;
    const index_t at =
        offset_of((index4)(x, y, block.z, block.group * GROUP_K + k), DW_STRIDES) + c * DW_CHANNEL_STRIDE;
    store_result(output, load_channel(output, 0), split * SPLIT_PITCH + at, 0, total);
  }
}

KERNEL tiled_spans(BUFFER(const operand_t, x), BUFFER(const operand_t, dy), OUTPUT_PARAMETERS, const Sizes sizes) {
  local float memory[LOCAL_FLOATS] __attribute__((aligned(16)));
  const Output output = OUTPUT_FROM_PARAMETERS;
  index_t split = get_group_id(0);
  Weight block = {0};
  block.k = take_digit(&split, CEIL_DIV(GROUP_K, DY_CHANNELS)) * DY_CHANNELS;
  block.c = take_digit(&split, CEIL_DIV(GROUP_C, X_CHANNELS)) * X_CHANNELS;
  block.z = take_digit(&split, FILTER_D);
  block.group = take_digit(&split, GROUPS);

  const Weight item = first_weight_of(get_local_id(0) % OWNERS);
  const int x_at = item.c * X_PLANE_PITCH + item.y * DILATION_H * X_ROW_PITCH + item.x * DILATION_W;
  const int dy_at = X_FLOATS + item.k * DY_PLANE_PITCH;

  // Long sums go block by block, which keeps their rounding error small. BLOCK_TILES is 0 if one block is enough.
  float sums[SUMS] = {0}, earlier_blocks[SUMS] = {0};
  index_t tile = -1, staged = next_tile(split, block, sizes);
  NO_UNROLL for (uint turn = 0; tile < TILES;
                 ++turn, tile = staged, staged = next_tile(staged + SPLITS, block, sizes)) {
    if (staged < TILES) {
      stage_tile(memory + turn % 2 * STAGE_FLOATS, x + x_offset, dy + dy_offset, corner_of(staged, sizes), block,
                 sizes);
    }
    const local float* ready = memory + (turn + 1) % 2 * STAGE_FLOATS;
    if (tile >= 0) multiply_tile(sums, ready + x_at, ready + dy_at, corner_of(tile, sizes), sizes);
    if (BLOCK_TILES > 0 && turn % max(BLOCK_TILES, 1) == 0) {
      UNROLL for (int i = 0; i < SUMS; ++i) earlier_blocks[i] += sums[i], sums[i] = 0;
    }
    finish_copies();
  }

  UNROLL for (int first = 0; first < SUMS; first += SHARES) {
    if (first > 0) barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (int i = 0; i < SHARES; ++i) {
      if (first + i >= SUMS) continue;
      memory[i * SHARE_PITCH + get_local_id(0)] = sums[first + i] + (BLOCK_TILES > 0 ? earlier_blocks[first + i] : 0);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    store_shares(output, memory, first, SUMS - first < SHARES ? SUMS - first : SHARES, block, split, sizes);
  }
}
