// What the pipeline, a view and a store have in common.
//
// A tile is TILE_COLUMNS x (ROW_PARTS * PART_ROWS) sums, and each warpgroup holds a part of 64 columns x PART_ROWS. It
// is summed in steps. A step loads one stage of the source, which meets one or more stages of the factor: its uses.

#define PART_COLUMNS 64
#define TILE_COLUMNS (COLUMN_PARTS * PART_COLUMNS)
#define WARPGROUPS (COLUMN_PARTS * ROW_PARTS)

// The order of the tiles, fastest first: columns, rows, groups, phases, splits.
typedef struct {
  index_t column;  // the first
  index_t row_tile, group, phase, split;
} TileIndex;

INLINE TileIndex tile_index(index_t index, const Sizes sizes) {
  TileIndex tile;
  tile.column = take_digit(&index, CEIL_DIV(COLUMNS, TILE_COLUMNS)) * TILE_COLUMNS;
  tile.row_tile = take_digit(&index, ROW_TILES);
  tile.group = take_digit(&index, GROUPS);
  tile.phase = take_digit(&index, PHASES);
  tile.split = SPLITS > 1 ? index : 0;
  return tile;
}

INLINE index4 digits_of(index_t index, index4 extents) {
  index4 digits;
  digits.x = take_digit(&index, extents.x);
  digits.y = take_digit(&index, extents.y);
  digits.z = take_digit(&index, extents.z);
  digits.w = index;
  return digits;
}

INLINE uint column_part(void) { return warp() / 4 % COLUMN_PARTS; }
INLINE uint row_part(void) { return warp() / 4 / COLUMN_PARTS; }
