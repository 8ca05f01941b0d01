// The view of fwd and bwd-data, in which rows are pixels. A part's rows are a BOX of pixels, and the parts of a tile
// lie one below the other.
//
// A filter tap reads that box moved. Taps that lie USE_TAPS apart in height read the same lines of the source, further
// down, so one load with a halo serves them all. A step's digits are (such a class of taps, tap in width,
// tap in depth, CHUNK channels).
//
// @param BOXES                 tiles of a phase along (w, h, d, image)
// @param SOURCE_BOX            pixels in one copy of the source
// @param USE_TAPS              how far apart in height the taps are that share a copy
// @param FACTOR_ALONG_COLUMNS  whether the factor's columns are contiguous, and not its channels
// @param COLUMNS_SPAN_GROUPS   whether the factor counts its groups by columns, and not by channels

#include "hopper/tile.cl"
#if FOLDS_PADDING
#include "common/pad_fold.cl"
#endif

#define TILE_BOX (BOX * (index4)(1, ROW_PARTS, 1, 1))
#define COPY_BOX SOURCE_BOX
#define SOURCE_CHANNELS (GROUPS * TERM_EXTENTS.w)

#if IS_DOUBLED
// A row stands for two neighbours in width. The second has each source position so many taps earlier, so both have
// more taps, of which the copy engine makes zeros.
#define NEIGHBOUR_TAPS (PHASE_ROW_STEPS.x / PHASE_TERM_STEPS.x)
#define DOUBLING ((index4)(2, 1, 1, 1))
#define SOURCE_STEPS (PHASE_ROW_STEPS * DOUBLING)

INLINE Phase doubled(Phase phase) {
  const index_t earliest = min(NEIGHBOUR_TAPS, (index_t)0);
  phase.first_term.x += earliest * TERM_PERIODS.x, phase.origin.x += earliest * PHASE_TERM_STEPS.x;
  if (phase.terms.x > 0) phase.terms.x += abs(NEIGHBOUR_TAPS);
  return phase;
}
#else
#define SOURCE_STEPS PHASE_ROW_STEPS
#endif

typedef struct {
  TileIndex index;
  Phase phase;
  index4 corner;  // the first row within the phase
  index4 steps;
} Tile;

INLINE Tile open_tile(index_t index, const Sizes sizes) {
  Tile tile;
  tile.index = tile_index(index, sizes);
  tile.phase = find_phase(tile.index.phase, sizes);
#if IS_DOUBLED
  tile.phase = doubled(tile.phase);
#endif
#if FOLDS_PADDING
  tile.corner = spread_edges(digits_of(tile.index.row_tile, BOXES), BOXES.x) * TILE_BOX;
#else
  tile.corner = digits_of(tile.index.row_tile, BOXES) * TILE_BOX;
#endif
  const index4 taps = tile.phase.terms;
  tile.steps = (index4)(min(taps.y, (index_t)USE_TAPS), taps.x, taps.z, CEIL_DIV(taps.w, CHUNK));
#if HAS_WIDE_HALO
  tile.steps.y = min(taps.x, (index_t)1);
#endif
  return tile;
}

#if HAS_WIDE_HALO
// The halo serves the taps of the width too, which are the faster digit of a use. wgmma takes its rows in groups of
// eight at any pitch, so it reads a box that is eight pixels wide out of longer lines.
INLINE int uses_of(Tile tile, index4 step) {
  return CEIL_DIV(tile.phase.terms.y - step.x, USE_TAPS) * tile.phase.terms.x;
}

// In bwd-data the source moves back as a tap grows. Counting the taps backwards makes it move on.
INLINE index4 tap_of(Tile tile, index4 step, int use) {
  const index4 on = (index4)(use % tile.phase.terms.x, step.x + use / tile.phase.terms.x * USE_TAPS, 0, 0);
  const index4 back = tile.phase.terms - 1 - on;
  return (index4)(PHASE_TERM_STEPS.x > 0 ? on.x : back.x, PHASE_TERM_STEPS.y > 0 ? on.y : back.y, step.z, 0);
}

INLINE uint use_offset(Tile tile, uint use) {
  const uint taps = tile.phase.terms.x, tap_bytes = abs(PHASE_TERM_STEPS.x) * CHUNK * sizeof(operand_t);
  return use / taps * SOURCE_USE_BYTES + use % taps * tap_bytes;
}
#else
INLINE int uses_of(Tile tile, index4 step) { return CEIL_DIV(tile.phase.terms.y - step.x, USE_TAPS); }

// In bwd-data the source moves up as the tap grows. Counting the taps backwards makes it move down.
INLINE index4 tap_of(Tile tile, index4 step, int use) {
  const index_t down = step.x + use * USE_TAPS;
  return (index4)(step.y, PHASE_TERM_STEPS.y > 0 ? down : tile.phase.terms.y - 1 - down, step.z, 0);
}

INLINE uint use_offset(Tile tile, uint use) { return use * SOURCE_USE_BYTES; }
#endif

INLINE MapShape source_shape(const global operand_t* source, int block, const Sizes sizes) {
  MapShape shape = {source,
                    SOURCE_CHANNELS,
                    (index4)(SOURCE_EXTENTS.xyz, ROW_EXTENTS.w),
                    SOURCE_ROW_STRIDES,
                    CHUNK * sizeof(operand_t),
                    SOURCE_BOX,
                    SOURCE_STEPS};
#if IS_SHIFTED
  shape.steps = 1;  // all of the window is copied
  shape.is_unswizzled = true;
#endif
#if SHUFFLES_SOURCE
  shape = over_subpixels(shape, SHUFFLED_STRIDES);
#endif
#if COPIES_RUNS
  shape = shape_of_runs(shape, COPIED_ALONG, 128, CHUNK, SOURCE_TERM_STRIDES.w);
#endif
  return shape;
}

// Either kind of channel may be the factor's contiguous one, and either may be the one that spans the groups.
INLINE MapShape factor_shape(const global operand_t* factor, const Sizes sizes) {
  const index_t columns = COLUMNS * (COLUMNS_SPAN_GROUPS ? GROUPS : 1);
  const index_t channels = TERM_EXTENTS.w * (COLUMNS_SPAN_GROUPS ? 1 : GROUPS);
  const MapShape shape = {factor,
                          FACTOR_ALONG_COLUMNS ? columns : channels,
                          (index4)(TERM_EXTENTS.xyz, FACTOR_ALONG_COLUMNS ? channels : columns),
                          (index4)(FACTOR_STRIDES.xyz, FACTOR_ALONG_COLUMNS ? FACTOR_STRIDES.w : FACTOR_COLUMN_STRIDE),
                          (FACTOR_ALONG_COLUMNS ? PART_COLUMNS / HALVES : CHUNK) * sizeof(operand_t),
                          (index4)(1, 1, 1, FACTOR_ALONG_COLUMNS ? CHUNK : PART_COLUMNS / HALVES),
                          (index4)(1)};
#if IS_SHUFFLED
  return with_dealt_filters(shape);
#else
  return shape;
#endif
}

INLINE BoxPlace source_place(Tile tile, index4 step, int block, const Sizes sizes) {
  BoxPlace place = {tile.index.group * TERM_EXTENTS.w + step.w * CHUNK,
                    tile.corner * SOURCE_STEPS + tap_of(tile, step, 0) * PHASE_TERM_STEPS + tile.phase.origin};
#if IS_SHIFTED
  place.at -= REACH;
#endif
#if SHUFFLES_SOURCE
  place = place_among_subpixels(place.channel, place.at, SHUFFLED_STRIDES);
#endif
#if COPIES_RUNS
  place.at += digits_of(block * 64, BOX);
  place = place_of_run(place, COPIED_ALONG);
#endif
  return place;
}

#if IS_AMENDED
#define COPY_STEPS PHASE_ROW_STEPS
#define COPY_STRIDES SOURCE_ROW_STRIDES

INLINE Copy copy_of(Tile tile, index4 step, int block, const Sizes sizes) {
  const Copy copy = {tile.corner * SOURCE_STEPS + tap_of(tile, step, 0) * PHASE_TERM_STEPS + tile.phase.origin,
                     min(tile.phase.rows - tile.corner, TILE_BOX) + SOURCE_BOX - TILE_BOX,
                     tile.index.group * TERM_EXTENTS.w + step.w * CHUNK};
  return copy;
}
#endif

INLINE BoxPlace factor_place(Tile tile, index4 step, int use, int part, const Sizes sizes) {
  index4 at = tile.phase.first_term + tap_of(tile, step, use) * TERM_PERIODS;
#if IS_DOUBLED
  at.x -= part * NEIGHBOUR_TAPS * TERM_PERIODS.x, part = 0;
#endif
  const index_t channel = step.w * CHUNK + (COLUMNS_SPAN_GROUPS ? 0 : tile.index.group * TERM_EXTENTS.w);
  const index_t column =
      tile.index.column + part * PART_COLUMNS + (COLUMNS_SPAN_GROUPS ? tile.index.group * COLUMNS : 0);
  at.w = FACTOR_ALONG_COLUMNS ? channel : column;
#if IS_SHUFFLED
  at = dealt_filter(at);
#endif
  const BoxPlace place = {FACTOR_ALONG_COLUMNS ? column : channel, at};
  return place;
}

// Where a row of this warpgroup's part lies in the result. Returns whether it is within it.
INLINE bool locate_row(Tile tile, index_t row, index4* position, const Sizes sizes) {
  const index4 in_box = digits_of(row, BOX.xzwy).xwyz;
  index4 at = tile.corner + in_box + (index4)(0, row_part() * BOX.y, 0, 0);
#if IS_DOUBLED
  at.x = 2 * at.x + warp_half();
#endif
  *position = tile.phase.first_row + at * ROW_PERIODS;
  return in_box.y < BOX.y && all(at < tile.phase.rows);
}
