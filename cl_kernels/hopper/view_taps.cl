// The view of bwd-weights, in which rows are taps. A step sums a BOX of pixels, and its digits count the boxes along
// (w, h, d, batch).
//
// Rows come in blocks of CHUNK channels at one tap, each loaded as the box moved by that tap. With a halo, a block
// serves all BLOCK_TAPS taps of the height, which wgmma reads as the same lines moved down. A work-group has one tile.
//
// @param BLOCK_TAPS  taps of the height that one block serves
// @param HALO_LINES  further lines of the source that a block loads for its taps

#include "hopper/tile.cl"

#define PART_BLOCKS (SOURCE_BLOCKS / ROW_PARTS)
#define BLOCK_ROWS (BLOCK_TAPS * CHUNK)
#define COPY_BOX (BOX + (index4)(0, HALO_LINES, 0, 0))
#define SOURCE_CHANNELS (GROUPS * ROW_EXTENTS.w)

typedef struct {
  TileIndex index;
  index4 steps;
} Tile;

#if HAS_SPACED_HALO
#define SPACING ((index4)(1, ROW_STEPS.y, 1, 1))

INLINE index4 box_counts(const Sizes sizes) { return CEIL_DIV(TERM_EXTENTS, BOX * SPACING) * SPACING; }
INLINE index4 first_pixel(index4 step) { return step % SPACING + step / SPACING * BOX * SPACING; }

// Lines past the end of dy are not multiplied, so their zeros meet no infinity of x.
INLINE int lines_of(index4 step, const Sizes sizes) {
  return min(CEIL_DIV(TERM_EXTENTS.y - first_pixel(step).y, SPACING.y), BOX.y);
}
#else
#define SPACING ((index4)1)

INLINE index4 box_counts(const Sizes sizes) { return CEIL_DIV(TERM_EXTENTS, BOX); }
INLINE index4 first_pixel(index4 step) { return step * BOX; }
INLINE uint use_offset(Tile tile, uint use) { return 0; }
#endif

INLINE Tile open_tile(index_t index, const Sizes sizes) {
  const Tile tile = {tile_index(index, sizes), box_counts(sizes)};
  return tile;
}

INLINE int uses_of(Tile tile, index4 step) { return 1; }

// The first tap and channel of one of the tile's blocks. Past the last block, the depth tap is out of range.
INLINE index4 block_corner(Tile tile, int block) {
  const index4 blocks = (index4)(CEIL_DIV(ROW_EXTENTS.w, CHUNK), ROW_EXTENTS.x, ROW_EXTENTS.y / BLOCK_TAPS, 0);
  return digits_of(tile.index.row_tile * SOURCE_BLOCKS + block, blocks).yzwx * (index4)(1, BLOCK_TAPS, 1, CHUNK);
}

// A box may reach past the end of dy, where it holds zeros. The map ends with the last position that the block's taps
// read, so that those zeros meet no infinity of x. With a halo, the host makes the boxes end with the height.
INLINE index4 block_reach(Tile tile, int block, const Sizes sizes) {
  const index4 last_tap = block_corner(tile, block) + (index4)(0, BLOCK_TAPS - 1, 0, 0);
  return min(SOURCE_EXTENTS, last_tap * ROW_STEPS + (TERM_EXTENTS - 1) * TERM_STEPS + ORIGIN + 1);
}

INLINE MapShape source_shape(const global operand_t* source, int block, const Sizes sizes) {
  MapShape shape = {source,
                    SOURCE_CHANNELS,
                    (index4)(block_reach(open_tile(get_group_id(0), sizes), block, sizes).xyz, TERM_EXTENTS.w),
                    SOURCE_TERM_STRIDES,
                    CHUNK * sizeof(operand_t),
                    COPY_BOX,
                    TERM_STEPS * SPACING};
#if COPIES_RUNS
  shape = shape_of_runs(shape, COPIED_ALONG, 128, CHUNK, SOURCE_ROW_STRIDES.w);
#endif
  return shape;
}

INLINE MapShape factor_shape(const global operand_t* factor, const Sizes sizes) {
  MapShape shape = {factor, GROUPS * COLUMNS, TERM_EXTENTS, FACTOR_STRIDES, PART_COLUMNS * sizeof(operand_t),
                    BOX,    SPACING};
#if IS_SHUFFLED
  shape = over_subpixels(shape, SHUFFLED_STRIDES);
#endif
#if COPIES_RUNS
  shape = shape_of_runs(shape, COPIED_ALONG, 128, PART_COLUMNS, FACTOR_COLUMN_STRIDE);
#endif
  return shape;
}

INLINE BoxPlace source_place(Tile tile, index4 step, int block, const Sizes sizes) {
  const index4 corner = block_corner(tile, block);
  BoxPlace place = {tile.index.group * ROW_EXTENTS.w + corner.w,
                    first_pixel(step) * TERM_STEPS + (index4)(corner.xyz, 0) * ROW_STEPS + ORIGIN};
  // A map cannot be empty, so a block that reads only padding, or is not there, is sent past the batch for zeros.
  if (any(block_reach(tile, block, sizes).xyz <= 0) || corner.z >= ROW_EXTENTS.z) place.at.w = tile.steps.w * BOX.w;
#if COPIES_RUNS
  place = place_of_run(place, COPIED_ALONG);
#endif
  return place;
}

#if IS_AMENDED
#define COPY_STEPS TERM_STEPS
#define COPY_STRIDES SOURCE_TERM_STRIDES

INLINE Copy copy_of(Tile tile, index4 step, int block, const Sizes sizes) {
  const index4 corner = block_corner(tile, block);
  Copy copy = {step * BOX * TERM_STEPS + (index4)(corner.xyz, 0) * ROW_STEPS + ORIGIN,
               min(TERM_EXTENTS - step * BOX, BOX) + COPY_BOX - BOX, tile.index.group * ROW_EXTENTS.w + corner.w};
  if (corner.z >= ROW_EXTENTS.z) copy.pixels.w = 0;
  return copy;
}
#endif

INLINE BoxPlace factor_place(Tile tile, index4 step, int use, int part, const Sizes sizes) {
  BoxPlace place = {tile.index.group * COLUMNS + tile.index.column + part * PART_COLUMNS, first_pixel(step)};
#if IS_SHUFFLED
  place = place_among_subpixels(place.channel, place.at, SHUFFLED_STRIDES);
#endif
#if COPIES_RUNS
  place = place_of_run(place, COPIED_ALONG);
#endif
  return place;
}

// Where a row of this warpgroup's part lies in the result. Returns whether it is within it.
INLINE bool locate_row(Tile tile, index_t row, index4* position, const Sizes sizes) {
  row = from_here_on(row);  // where NVIDIA's compiler sees a loop count the rows, it may take row / 32 * 64 for 2 * row
  *position = block_corner(tile, row_part() * PART_BLOCKS + row / BLOCK_ROWS) +
              (index4)(0, row % BLOCK_ROWS / CHUNK, 0, row % CHUNK);
  return row < PART_ROWS && all(*position < ROW_EXTENTS);
}
