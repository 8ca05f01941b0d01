// The multiply-add unit under gradient_kernel.cl.
//
// A work-item keeps ITEM_COLUMNS filters' blocks of ITEM_TAPS_H x ITEM_TAPS_W taps in registers. It takes a strip of
// the tile, SPAN pixels wide and STRIP_H high, and goes down its input rows with a window of dy's rows in registers, so
// that it reads each value once. SPAN_LANES work-items share the strips, and add up their sums at the end.
//
// @param ITEM_COLUMNS  filters of a work-item
// @param ITEM_TAPS_H   taps of a work-item in height
// @param ITEM_TAPS_W   taps of a work-item in width
// @param STRIP_H       rows of a strip
// @param SHARES        sums of each work-item that are added up at once
// @param SHARE_PITCH   from one of a work-item's sums to the next, in local memory

#include "common/long_sum.cl"
#include "tiled/gradient_tiles.cl"

#define SPAN 4
#define COLUMN_LANES (TILE_COLUMNS / ITEM_COLUMNS)
#define BLOCKS_H CEIL_DIV(TAPS_H, ITEM_TAPS_H)
#define BLOCKS_W CEIL_DIV(TAPS_W, ITEM_TAPS_W)
#define OWNERS (COLUMN_LANES * TILE_CHANNELS * BLOCKS_H * BLOCKS_W)
#define SPAN_LANES (GROUP_SIZE / OWNERS)
#define SPANS_ACROSS (TILE_W / SPAN)
#define STRIPS_DOWN (TILE_H / STRIP_H)
#define WINDOW_H ((STRIP_H - 1) * ROW_STEP_H + (ITEM_TAPS_H - 1) * TERM_STEP_H + 1)
#define WINDOW_W (X_SKEW + (SPAN - 1) * ROW_STEP_W + (ITEM_TAPS_W - 1) * TERM_STEP_W + 1)

// Sum (j, r, s) belongs to the work-item's filter j, which is COLUMN_LANES * j after its first.
#define SUMS (ITEM_COLUMNS * ITEM_TAPS_H * ITEM_TAPS_W)
#define SUM_INDEX(j, r, s) (((j) * ITEM_TAPS_H + (r)) * ITEM_TAPS_W + (s))

#define OPEN_ASIDE(aside)     \
  volatile float aside[SUMS]; \
  clear_aside(aside, SUMS)

INLINE Weight first_weight_of(int owner) {
  Weight first = {0};
  first.k = take_lane(&owner, COLUMN_LANES);
  first.c = take_lane(&owner, TILE_CHANNELS);
  first.x = take_lane(&owner, BLOCKS_W) * ITEM_TAPS_W;
  first.y = owner * ITEM_TAPS_H;
  return first;
}

INLINE void multiply_strip(float* sums, const local float* x, const local float* dy) {
  float gradients[STRIP_H][ITEM_COLUMNS][SPAN];
  UNROLL for (int row = 0; row < WINDOW_H; ++row) {
    if (row % ROW_STEP_H == 0 && row / ROW_STEP_H < STRIP_H) {
      UNROLL for (int j = 0; j < ITEM_COLUMNS; ++j) {
        LOAD_RUN(gradients[row / ROW_STEP_H][j],
                 dy + j * COLUMN_LANES * DY_PLANE_PITCH + row / ROW_STEP_H * DY_ROW_PITCH, SPAN)
      }
    }
    float inputs[ROUND_UP(WINDOW_W, 4)];
    LOAD_RUN(inputs, x + row * X_ROW_PITCH, WINDOW_W)
    UNROLL for (int y = 0; y < STRIP_H; ++y) {
      const int reach = row - y * ROW_STEP_H, r = reach / TERM_STEP_H;
      if (reach < 0 || reach % TERM_STEP_H != 0 || r >= ITEM_TAPS_H) continue;
      UNROLL for (int pixel = 0; pixel < SPAN; ++pixel) {
        UNROLL for (int i = 0; i < ITEM_COLUMNS * ITEM_TAPS_W; ++i) {
          const int j = i / ITEM_TAPS_W, s = i % ITEM_TAPS_W;
          sums[SUM_INDEX(j, r, s)] += gradients[y][j][pixel] * inputs[X_SKEW + pixel * ROW_STEP_W + s * TERM_STEP_W];
        }
      }
    }
  }
}

// For strips that cross the edge of dy: zeros beyond it would carry a NaN in x to taps that never meet it.
INLINE void multiply_pixel(float* sums, const local float* x, const local float* dy) {
  UNROLL for (int tap = 0; tap < ITEM_TAPS_H * ITEM_TAPS_W; ++tap) {
    const int r = tap / ITEM_TAPS_W, s = tap % ITEM_TAPS_W;
    const float input = x[r * TERM_STEP_H * X_ROW_PITCH + X_SKEW + s * TERM_STEP_W];
    UNROLL for (int j = 0; j < ITEM_COLUMNS; ++j) sums[SUM_INDEX(j, r, s)] +=
        dy[j * COLUMN_LANES * DY_PLANE_PITCH] * input;
  }
}

INLINE void multiply_tile(float* sums, local float* memory, int stage, Corner tile, const Sizes sizes) {
  const Weight item = first_weight_of(get_local_id(0) % OWNERS);
  const local float* x =
      memory + stage + item.c * X_PLANE_PITCH + item.y * TERM_STEP_H * X_ROW_PITCH + item.x * TERM_STEP_W;
  const local float* dy = memory + stage + X_ELEMENTS + item.k * DY_PLANE_PITCH;
  NO_UNROLL for (int strip = get_local_id(0) / OWNERS; strip < SPANS_ACROSS * STRIPS_DOWN * TILE_IMAGES;
                 strip += SPAN_LANES) {
    int image = strip;
    const int left = take_lane(&image, SPANS_ACROSS) * SPAN, top = take_lane(&image, STRIPS_DOWN) * STRIP_H;
    const int width = min(ROW_EXTENTS.x - tile.x - left, (index_t)SPAN);
    const int height = tile.image + image < ROW_EXTENTS.w ? min(ROW_EXTENTS.y - tile.y - top, (index_t)STRIP_H) : 0;
    const local float* inputs = x + (image * X_ROWS + top * ROW_STEP_H) * X_ROW_PITCH + left * ROW_STEP_W;
    const local float* gradients = dy + (image * TILE_H + top) * DY_ROW_PITCH + left;
    if (width == SPAN && height == STRIP_H) {
      multiply_strip(sums, inputs, gradients);
      continue;
    }
    NO_UNROLL for (int y = 0; y < height; ++y) {
      NO_UNROLL for (int pixel = 0; pixel < width; ++pixel) {
        multiply_pixel(sums, inputs + y * ROW_STEP_H * X_ROW_PITCH + pixel * ROW_STEP_W,
                       gradients + y * DY_ROW_PITCH + pixel);
      }
    }
  }
}

// Adds up and stores `count` sums of every owner, from `first` on, which lie in `shares` as [sum][work-item].
INLINE void store_shares(Output output, const local float* shares, int first, int count, Weight block,
                         const Sizes sizes) {
  NO_UNROLL for (int index = get_local_id(0); index < count * OWNERS; index += GROUP_SIZE) {
    int owner = index;
    const int share = take_lane(&owner, count);
    float total = 0;
#pragma unroll 4
    for (int lane = 0; lane < SPAN_LANES; ++lane) total += shares[share * SHARE_PITCH + lane * OWNERS + owner];

    Weight weight = first_weight_of(owner);
    int rest = first + share;
    weight.x += take_lane(&rest, ITEM_TAPS_W);
    weight.y += take_lane(&rest, ITEM_TAPS_H);
    weight.k += rest * COLUMN_LANES;
    store_weight(output, block, weight, total, sizes);
  }
}

INLINE void store_sums(Output output, float* sums, local float* memory, Weight block, const Sizes sizes) {
  UNROLL for (int first = 0; first < SUMS; first += SHARES) {
    if (first > 0) barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (int i = 0; i < SHARES; ++i) {
      if (first + i < SUMS) memory[i * SHARE_PITCH + get_local_id(0)] = sums[first + i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    store_shares(output, memory, first, SUMS - first < SHARES ? SUMS - first : SHARES, block, sizes);
  }
}
