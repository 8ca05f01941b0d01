// A work-group's tile on the tensor cores: TILE_GROUPS groups of IMAGES images, TARGET_ROWS by TARGET_COLUMNS. It takes
// one of SPLITS shares of the tiles. With two STAGES, the next tile arrives while this one is multiplied.
//
// Local memory holds channels-last pixels in chunks of 8 channels, each a row of one of ldmatrix's matrices. Since
// every lane points at a row of its own, any pixels can form a fragment, and a tap only adds a constant to their
// addresses.

// Of a tile in a tensor.
typedef struct {
  index_t image, channel, row, column;
} Corner;

// Within a tile.
typedef struct {
  int image, row, column;
} Pixel;

typedef struct {
  Corner source, target;
} Tile;

INLINE uint lane(void) { return (uint)get_local_id(0) % 32; }
INLINE uint warp(void) { return (uint)get_local_id(0) / 32; }
INLINE index_t first_group(void) { return get_group_id(0) % GROUP_BLOCKS * TILE_GROUPS; }
INLINE index_t own_split(void) { return get_group_id(0) / GROUP_BLOCKS; }

INLINE Tile tile_at(index_t index, const Sizes sizes) {
  const index_t column = take_digit(&index, TILES_W), row = take_digit(&index, TILES_H);
  const Tile tile = {{index * IMAGES, first_group() * GROUP_SOURCES, row * (TARGET_ROWS * STEP_H / DIVISOR_H) + START_H,
                      column * (TARGET_COLUMNS * STEP_W / DIVISOR_W) + START_W},
                     {index * IMAGES, first_group() * GROUP_TARGETS, row * TARGET_ROWS, column * TARGET_COLUMNS}};
  return tile;
}

// A cell holds one target of each phase of the stride, so all cells use the same taps. Mostly it is a single pixel.
#define CELL_ROWS (TARGET_ROWS / PERIOD_H)
#define CELL_COLUMNS (TARGET_COLUMNS / PERIOD_W)
#define CELLS (IMAGES * CELL_ROWS * CELL_COLUMNS)

INLINE Pixel first_target_of(uint cell) {
  const Pixel pixel = {cell / (CELL_ROWS * CELL_COLUMNS), cell / CELL_COLUMNS % CELL_ROWS * PERIOD_H,
                       cell % CELL_COLUMNS * PERIOD_W};
  return pixel;
}

// The chunks from the staged source's start to a cell's, and from there to where a tap reads.
INLINE int source_of_cell(uint cell) {
  const Pixel pixel = first_target_of(cell);
  return pixel.image * SOURCE_IMAGE_PITCH + (uint)pixel.row * STEP_H / DIVISOR_H * SOURCE_ROW_PITCH +
         (uint)pixel.column * STEP_W / DIVISOR_W * SOURCE_PIXEL_PITCH;
}

INLINE int source_of_tap(int phase_h, int phase_w, int tap) {
  return READ_AT(H, phase_h, tap / TAPS_W) * SOURCE_ROW_PITCH + READ_AT(W, phase_w, tap % TAPS_W) * SOURCE_PIXEL_PITCH;
}
