// The kernel of any pass on a CPU. A work-group is one work-item, and its local memory stands for a core's cache. It
// takes a box of rows and PANELS panels of TILE_LANES lanes, and for each box of terms copies the source's window and
// then takes the factor panel by panel:
//
//   sums[row, lane] += sum over the box's terms of window[row_offsets[row] + term_offsets[term]] * panel[term, lane]
//
// The lanes are columns of one group, which share each element of the window; or they are groups, for one column.
//
// @param ROW_BOX        rows of a work-group, digit by digit
// @param TERM_BOX       terms that a work-group takes at once, digit by digit
// @param PANELS         panels of a work-group
// @param WINDOW_FLOATS  floats of local memory for the window
// @param SUM_FLOATS     floats of local memory for the sums
// @param BLOCK_BOXES    the boxes of terms after which the sums are set aside, in as many floats again; or 0
// @param MOST_ROWS      rows in a box
// @param SOURCE_SPAN    elements from the source's first to its last
// @param PANEL_SOURCE   cpu/panel_*.cl

#include "common/long_sum.cl"
#include "common/split.cl"
#include "cpu/window.cl"
#include "cpu/store.cl"
#include PANEL_SOURCE

#define FOR_EACH_SUM(row, vector) \
  UNROLL for (int row = 0; row < TILE_ROWS; ++row) UNROLL for (int vector = 0; vector < TILE_VECTORS; ++vector)

INLINE void multiply_tile(local Vector* sums, bool adds, const local float* window, const local int* row_offsets,
                          const local int* term_offsets, int terms, Panel panel) {
  const local float* rows[TILE_ROWS];
  UNROLL for (int row = 0; row < TILE_ROWS; ++row) rows[row] = window + row_offsets[row];
  Vector tile[TILE_ROWS][TILE_VECTORS];
  FOR_EACH_SUM(row, vector) tile[row][vector] = 0.0f;

  PLAIN for (int term = 0; term < terms; ++term, panel += TILE_VECTORS) {
    const int offset = term_offsets[term];
    FOR_EACH_SUM(row, vector) {
      const local float* element = rows[row] + offset;
      tile[row][vector] +=
          (LANES_ARE_GROUPS ? ((const local Vector*)element)[vector] : (Vector)*element) * panel[vector];
    }
  }

  if (adds) FOR_EACH_SUM(row, vector) tile[row][vector] += sums[row * TILE_VECTORS + vector];
  FOR_EACH_SUM(row, vector) sums[row * TILE_VECTORS + vector] = tile[row][vector];
}

// With an `outlet` the sums are finished. Each tile is then stored at once, so the next one's arithmetic hides the
// wait.
SEPARATE void multiply_panel(local Vector* sums, bool adds, const local float* window, const local int* row_offsets,
                             int rows, const local int* term_offsets, int terms, Panel panel, const Outlet* outlet) {
  PLAIN for (int row = 0; row < rows; row += TILE_ROWS) {
    multiply_tile(sums, adds, window, row_offsets + row, term_offsets, terms, panel);
    if (outlet) store_rows(outlet, sums, row, min(rows - row, TILE_ROWS));
    if (adds || !outlet) sums += TILE_ROWS * TILE_VECTORS;
  }
}

// Comes before each box of terms. What is set aside lies behind the `count` sums, and is back in them for the last box.
SEPARATE void keep_sums_short(local float* sums, int count, index_t box, bool is_last, const Sizes sizes) {
  local float* aside = sums + count;
  if (box == 0) {
    PLAIN for (int i = 0; i < count; ++i) aside[i] = 0;
  } else if (is_last) {
    PLAIN for (int i = 0; i < count; ++i) sums[i] += aside[i];
  } else if (box % BLOCK_BOXES == 0) {
    PLAIN for (int i = 0; i < count; ++i) SET_ASIDE(aside[i], sums[i]);
  }
}

// Takes a box's number from `index`. The boxes cover `covered`, and are cut off at `extents`.
SEPARATE Box take_box(index_t* index, index4 box, index4 covered, index4 extents) {
  const index4 counts = CEIL_DIV(covered, box);
  index4 first;
  first.x = take_digit(index, counts.x);
  first.y = take_digit(index, counts.y);
  first.z = take_digit(index, counts.z);
  first.w = take_digit(index, counts.w);
  const Box taken = {first * box, min(box, extents - first * box)};
  return taken;
}

// `channel` is that of the first lane.
INLINE void subtract_zeros(local Vector* panel, int terms, Zeros zeros, index_t channel, int lanes, const Sizes sizes) {
  PLAIN for (int vector = 0; vector < TILE_VECTORS; ++vector) {
    float own[LANES];
    FOR_EACH_LANE(i) own[i] = factor_zero(zeros, channel + min(vector * LANES + i, lanes - 1) * LANE_CHANNELS);
    PLAIN for (int term = 0; term < terms; ++term) panel[term * TILE_VECTORS + vector] -= LOAD_VECTOR(own);
  }
}

KERNEL cpu(OUTPUT_PARAMETERS,
#if HAS_ZERO_POINTS
           ZERO_PARAMETERS,
#endif
           BUFFER(const operand_t, source), BUFFER(const factor_t, factor), const Sizes sizes) {
  local Vector window[WINDOW_FLOATS / LANES + 1], panel_room[PANEL_ROOM], sums[SUM_FLOATS / LANES];
  local int row_offsets[MOST_ROWS + TILE_ROWS], term_offsets[MOST_TERMS];
  local index_t row_places[MOST_ROWS];
#if IS_QUANTISED
  const Zeros zeros = ZEROS_FROM_PARAMETERS;
  const Operand whole_source = {source + source_offset, SOURCE_SPAN, 256 * SOURCE_IS_UNSIGNED, source_zero(zeros)};
#else
  const Operand whole_source = {source + source_offset, SOURCE_SPAN};
#endif

  index_t rest = get_group_id(0);
  const index_t first_lane = take_digit(&rest, CEIL_DIV(ALL_LANES, PANELS * TILE_LANES)) * PANELS * TILE_LANES;
  const int lanes = min(ALL_LANES - first_lane, PANELS * TILE_LANES);
  const index_t other = take_digit(&rest, LANES_ARE_GROUPS ? COLUMNS : GROUPS);
  const index_t group = LANES_ARE_GROUPS ? first_lane : other, column = LANES_ARE_GROUPS ? other : first_lane;
  const Phase phase = find_phase(take_digit(&rest, PHASES), sizes);
  const Box rows = take_box(&rest, ROW_BOX, CEIL_DIV(ROW_EXTENTS, ROW_PERIODS), phase.rows);
  const index_t split = rest;
  if (any(rows.extents <= 0)) return;

  const int row_count = volume_of(rows.extents);
  const int panel_sums = CEIL_DIV(row_count, TILE_ROWS) * TILE_ROWS * TILE_VECTORS;
  list_rows(row_offsets, rows.extents, sizes);

  const index_t boxes = volume_of(CEIL_DIV(phase.terms, TERM_BOX)), share = CEIL_DIV(boxes, SPLITS);
  const index_t first_box = split * share, end_box = min(first_box + share, boxes);
  if (first_box >= end_box) {
    for (int i = 0; i < PANELS * panel_sums; ++i) sums[i] = 0.0f;
  }

  Outlet outlet = {OUTPUT_FROM_PARAMETERS, row_places};
  outlet.output.result += split * SPLIT_PITCH;
  const index4 corner = phase.first_row + rows.first * ROW_PERIODS;
  const index_t first_channel = group * COLUMNS + column;
  const bool stores_tiles = first_box < end_box && has_whole_vectors(lanes, sizes);
  if (stores_tiles) list_places(row_places, corner, rows.extents, sizes);

  index4 listed = 0;
  PLAIN for (index_t box = first_box; box < end_box; ++box) {
    if (BLOCK_BOXES)
      keep_sums_short((local float*)sums, PANELS * panel_sums * LANES, box - first_box, box + 1 == end_box, sizes);
    rest = box;
    const Box terms = take_box(&rest, TERM_BOX, phase.terms, phase.terms);
    if (any(terms.extents != listed)) list_terms(term_offsets, listed = terms.extents, sizes);
    load_window((local float*)window, whole_source, group * SOURCE_GROUP_STRIDE, phase.origin, rows, terms, lanes,
                sizes);

    PLAIN for (int lane = 0; lane < lanes; lane += TILE_LANES) {
      const Panel panel = take_panel(panel_room, factor + factor_offset, group + (LANES_ARE_GROUPS ? lane : 0),
                                     column + (LANES_ARE_GROUPS ? 0 : lane), lanes - lane, phase, terms, sizes);
      outlet.channel = first_channel + lane * LANE_CHANNELS;
      outlet.lanes = min(lanes - lane, TILE_LANES);
#if IS_QUANTISED
      if (HAS_FACTOR_ZERO)
        subtract_zeros(panel_room, volume_of(terms.extents), zeros, outlet.channel, outlet.lanes, sizes);
#endif
      multiply_panel(sums + lane / TILE_LANES * panel_sums, box > first_box, (local float*)window, row_offsets,
                     row_count, term_offsets, volume_of(terms.extents), panel,
                     stores_tiles && box + 1 == end_box ? &outlet : 0);
    }
  }

  if (stores_tiles) return;
  PLAIN for (int lane = 0; lane < lanes; lane += TILE_LANES) {
    store_panel(outlet.output, sums + lane / TILE_LANES * panel_sums, corner, rows.extents,
                first_channel + lane * LANE_CHANNELS, min(lanes - lane, TILE_LANES), sizes);
  }
}
