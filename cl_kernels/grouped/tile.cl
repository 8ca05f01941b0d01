// A work-group's tile of a grouped layer, for plain multiply-adds: TILE_GROUPS groups of one image, RESULT_ROWS rows
// high and STRIPS strips of TILE_W results wide. It keeps no source rows above the image. Where one strip covers the
// image, it keeps no padding at the sides either, and their products are left out at compile time.
//
// @param TILE_GROUPS    groups of a tile
// @param GROUP_BLOCKS   work-groups that lie side by side in the groups
// @param TILES_H        tiles of an image in height
// @param TILES_W        tiles of an image in width
// @param STRIPS         strips of a tile
// @param TILE_W         width of a strip
// @param SPAN           columns of the source that a strip reads
// @param WHOLE_ROWS     whether one strip covers the image
// @param BLOCK_RESULTS  result channels of a work-item

#include "grouped/stencil.cl"

#define RESULT_BLOCKS (GROUP_RESULTS / BLOCK_RESULTS)
#define STRIP_ADVANCE (TILE_W * ROW_STEP_W / DIVISOR_W)
#define LOADS_AT_ONCE 16

#define EVEN_PART(count, most) CEIL_DIV(count, CEIL_DIV(count, most))

// Of a tile in a tensor.
typedef struct {
  index_t image, channel, row, column;
#if HAS_BYTES
  int zero;  // its zero point
#endif
#if HAS_PROLOGUE
  Prologue prologue;  // of the whole source
#endif
} Corner;

// Within a tile.
typedef struct {
  int plane, row, column;
} Place;

// A piece is `width` aligned floats of local memory: 1, 2 or 4.
INLINE void read_piece(float* to, const local float* from, int width) {
  float4 piece = 0;
  if (width == 4) piece = *(const local float4*)from;
  if (width == 2) piece.lo = *(const local float2*)from;
  to[0] = width == 1 ? *from : piece.x;
  if (width > 1) to[1] = piece.y;
  if (width > 2) to[2] = piece.z, to[3] = piece.w;
}

INLINE void write_piece(local float* to, const float* from, int width) {
  if (width == 4) *(local float4*)to = (float4)(from[0], from[1], from[2], from[3]);
  if (width == 2) *(local float2*)to = (float2)(from[0], from[1]);
  if (width == 1) *to = *from;
}

// Moves `count` floats, rounded up to whole pieces, by read_piece or write_piece.
#define MOVE(move_piece, to, from, count, width) \
  UNROLL for (int at_ = 0; at_ < (count); at_ += (width)) move_piece((to) + at_, (from) + at_, width)

#include "grouped/planes.cl"  // @as source_
#include "grouped/planes.cl"  // @as result_

typedef struct {
  Corner source, result;
  index_t top;  // the source row that the tile starts with, which may be padding
} Tile;

// `index` numbers the tiles of a block of groups, over all images.
INLINE Tile tile_at(index_t group_block, index_t index, const Sizes sizes) {
  const index_t column = WHOLE_ROWS ? 0 : take_digit(&index, TILES_W), row = take_digit(&index, TILES_H);
  const index_t group = group_block * TILE_GROUPS, top = row * (RESULT_ROWS * ROW_STEP_H / DIVISOR_H) + FIRST_SLOT_H;
  Tile tile = {{index, group * GROUP_SOURCES, max(top, (index_t)0), column * STRIPS * STRIP_ADVANCE + FIRST_SLOT_W},
               {index, group * GROUP_RESULTS, row * RESULT_ROWS, column * STRIPS * TILE_W},
               top};
#if HAS_PAD_MODE
  tile.source.row = top;
#endif
  return tile;
}

// The staged row that a result row of the tile reads through a tap, or -1 for padding.
INLINE int staged_row(Tile tile, int row, int tap, const Sizes sizes) {
#if HAS_PAD_MODE
  return SLOT_H(row, tap);
#else
  const index_t at = tile.top + SLOT_H(row, tap);
  return has_input(at, SOURCE_EXTENTS.y) ? at - tile.source.row : -1;
#endif
}

// Whether a result of a strip meets a staged column through a tap.
INLINE bool meets_column(int column, int tap) {
  return MEETS_W(column, tap) && SLOT_W(column, tap) >= 0 && SLOT_W(column, tap) < SPAN;
}
