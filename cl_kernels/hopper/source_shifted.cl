// Gathers the source of a shift convolution in local memory. A stage holds the unswizzled window around a tile's
// pixels, from which the multiplying warps gather the tile in runs of pixels, while the one before is being multiplied:
//
//   tile[pixel, channel] = window[pixel * stride + REACH + shift of channel, channel]
//
// A lane takes the two channels of one word, so it stays in its own bank whatever their shifts are.
//
// @param SHIFTED_TILE_BYTES  size of a gathered tile
// @param LONGEST_RUN         pixels that a warp gathers in registers at once

#include "arch/hopper_local.cl"
#include "common/shift.cl"
#include "hopper/view_pixels.cl"

#define PIXEL_BYTES 128
#define LINE_RUNS CEIL_DIV(BOX.x, LONGEST_RUN)
#define RUN_PIXELS CEIL_DIV(BOX.x, LINE_RUNS)

typedef struct {
  const global int* shifts;
  uint tiles_at, turn;  // two tiles take turns
  index_t chunk;        // whose shifts are at hand
  index4 low, high;
} Shifter;

INLINE Shifter open_shifter(uint tiles_at, const global int* shifts) {
  const Shifter shifter = {shifts, tiles_at, 0, -1, (index4)0, (index4)0};
  return shifter;
}

INLINE void fetch_shifts(Shifter* shifter, index_t chunk) {
  shifter->chunk = chunk;
  shifter->low = shift_of(shifter->shifts, chunk * CHUNK + 2 * lane());
  shifter->high = shift_of(shifter->shifts, chunk * CHUNK + 2 * lane() + 1);
}

INLINE int window_bytes(index4 at) { return ((at.y * BOX.w + at.w) * SOURCE_BOX.x + at.x) * PIXEL_BYTES; }

INLINE void sync_multipliers(void) { SYNC_ITEMS(WARPGROUPS * WARPGROUP); }

// Returns the address of the gathered tile.
INLINE uint shift_source(Shifter* shifter, uint window_at, Tile tile, index4 step, const Sizes sizes) {
  if (shifter->chunk != step.w) fetch_shifts(shifter, step.w);
  const int low_move = window_bytes(shifter->low), high_move = window_bytes(shifter->high);
  fetch_shifts(shifter, step.w + 1 == tile.steps.w ? 0 : step.w + 1);
  const uint tile_at = shifter->tiles_at + shifter->turn * SHIFTED_TILE_BYTES;
  shifter->turn ^= 1;

  sync_multipliers();  // so that none still reads what this tile held two steps ago
  NO_UNROLL for (uint run = warp(); run < TILE_BOX.y * BOX.w * LINE_RUNS; run += 4 * WARPGROUPS) {
    // A line's last run may overlap the one before.
    const uint line = run / LINE_RUNS, x = min(run % (uint)LINE_RUNS * (uint)RUN_PIXELS, (uint)(BOX.x - RUN_PIXELS));
    const index4 first = (index4)(x, line / BOX.w, 0, line % BOX.w);
    const uint from = window_at + window_bytes(first * PHASE_ROW_STEPS + REACH) + 4 * lane();
    uint words[LONGEST_RUN];
    UNROLL for (int i = 0; i < LONGEST_RUN; ++i) {
      if (i >= RUN_PIXELS) continue;
      const bool kept = is_kept((tile.corner + first + (index4)(i, 0, 0, 0)) * PHASE_ROW_STEPS, sizes);
      const uint own = from + i * PHASE_ROW_STEPS.x * PIXEL_BYTES;
      words[i] = bitselect(load_word(own + (kept ? 0 : high_move)), load_word(own + (kept ? 0 : low_move)), 0xffffu);
    }
    UNROLL for (int i = 0; i < LONGEST_RUN; ++i) {
      const uint to = tile_at + (line * BOX.x + x + i) * PIXEL_BYTES + 4 * lane();
      if (i < RUN_PIXELS) store_word(words[i], swizzled(to, PIXEL_BYTES));
    }
  }
  fence_for_copies();
  sync_multipliers();
  return tile_at;
}
