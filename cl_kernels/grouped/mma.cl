// A work-group's tile on the matrix units: TILE_GROUPS groups of IMAGES images, RESULT_ROWS by RESULT_WIDTH. It takes
// one of SPLITS shares of the tiles. With two STAGES or held copies, the next tile arrives while this one is
// multiplied.
//
// Local memory holds channels-last pixels in chunks of 16 bytes. Since every lane points at chunks of its own, any
// pixels can form a fragment, and a tap only adds a constant to their addresses.
//
// @param TILE_GROUPS   groups of a tile
// @param GROUP_BLOCKS  work-groups that lie side by side in the groups
// @param TILES_H       tiles of an image in height
// @param TILES_W       tiles of an image in width
// @param IMAGES        images of a tile
// @param TILES         tiles of all images
// @param STAGES        tiles in local memory, 1 or 2

#include "arch/mma.cl"
#include "common/split.cl"
#include "grouped/stencil.cl"

// Of a tile in a tensor.
typedef struct {
  index_t image, channel, row, column;
} Corner;

// Within a tile.
typedef struct {
  int image, row, column;
} Pixel;

typedef struct {
  Corner source, result;
} Tile;

#include "grouped/mma_stage.cl"  // @as source_
#include "grouped/mma_stage.cl"  // @as result_

#define MAILBOX_CHUNKS (MAILBOX_BYTES / 16)
#define SOURCE_STAGE_CHUNKS (IMAGES / SOURCE_BUNDLE * SOURCE_IMAGE_PITCH)
#define COPIES_RUN_AHEAD (STAGES > 1 || HOLDS_COPIES)

INLINE index_t first_group(const Sizes sizes) { return get_group_id(0) % GROUP_BLOCKS * TILE_GROUPS; }
INLINE index_t own_split(const Sizes sizes) { return get_group_id(0) / GROUP_BLOCKS; }

INLINE Tile tile_at(index_t index, const Sizes sizes) {
  const index_t column = take_digit(&index, TILES_W), row = take_digit(&index, TILES_H);
  const Tile tile = {
      {index * IMAGES, first_group(sizes) * GROUP_SOURCES, row * (RESULT_ROWS * ROW_STEP_H / DIVISOR_H) + FIRST_SLOT_H,
       column * (RESULT_WIDTH * ROW_STEP_W / DIVISOR_W) + FIRST_SLOT_W},
      {index * IMAGES, first_group(sizes) * GROUP_RESULTS, row * RESULT_ROWS, column * RESULT_WIDTH}};
  return tile;
}

// A cell holds one result of each phase of the stride, so all cells use the same taps. Mostly it is a single pixel.
#define CELL_ROWS (RESULT_ROWS / PERIOD_H)
#define CELL_COLUMNS (RESULT_WIDTH / PERIOD_W)
#define CELLS (IMAGES * CELL_ROWS * CELL_COLUMNS)

INLINE Pixel first_result_of(uint cell) {
  const Pixel pixel = {cell / (CELL_ROWS * CELL_COLUMNS), cell / CELL_COLUMNS % CELL_ROWS * PERIOD_H,
                       cell % CELL_COLUMNS * PERIOD_W};
  return pixel;
}

// The chunks from the staged source's start to a cell's, and from there to where a tap reads.
INLINE int source_of_cell(uint cell) {
  const Pixel pixel = first_result_of(cell);
  return pixel.image * SOURCE_IMAGE_PITCH + (uint)pixel.row * ROW_STEP_H / DIVISOR_H * SOURCE_ROW_PITCH +
         (uint)pixel.column * ROW_STEP_W / DIVISOR_W * SOURCE_PIXEL_PITCH;
}

INLINE int source_of_tap(int phase_h, int phase_w, int tap) {
  return SLOT_H(phase_h, tap / TAPS_W) * SOURCE_ROW_PITCH + SLOT_W(phase_w, tap % TAPS_W) * SOURCE_PIXEL_PITCH;
}
