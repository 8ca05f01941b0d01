// The window, the part of the source that a box of rows and one of terms reach. With zeros for the padding, it holds
// every WINDOW_STEPS-th position from the lowest on, for some channels of some images. Where the lanes are groups, each
// of its elements is TILE_VECTORS vectors.
//
// @param WINDOW_STEPS          source positions from one element of the window to the next
// @param WINDOW_STRIDES        the window's strides, as (w, h, d, channel)
// @param WINDOW_IMAGE_STRIDE   from one image of the window to the next
// @param WINDOW_CHANNEL_FIRST  whether the window's channels are neighbours
// @param MOST_TERMS            terms in a box

#include "common/input.cl"
#include "common/pad_mode.cl"
#include "cpu/load.cl"

#define ELEMENT_FLOATS (LANES_ARE_GROUPS ? TILE_LANES : 1)

typedef struct {
  index4 first, extents;
} Box;

// How far the lowest position lies before that of the first row and the first term, since terms may run backwards.
INLINE index4 reach_back(index4 terms, const Sizes sizes) { return max((1 - terms) * PHASE_TERM_STEPS, (index4)0); }

#if HAS_PAD_MODE
// Fills those of one image's `whole` positions that lie in the padding. `at` is the image's first element. This follows
// the runs of the rest, which may write beyond their ends.
SEPARATE void load_padding(local float* window, Operand source, index_t at, index4 strides, index4 lowest, index4 whole,
                           int lanes, const Sizes sizes) {
  index4 slot = 0;
  PLAIN for (slot.z = 0; slot.z < whole.z; ++slot.z) PLAIN for (slot.y = 0; slot.y < whole.y; ++slot.y) {
    PLAIN for (slot.x = 0; slot.x < whole.x; ++slot.x) {
      const index4 position = lowest + slot * WINDOW_STEPS;
      if (all(position.xyz >= 0 && position.xyz < SOURCE_EXTENTS.xyz)) {
        slot.x += (SOURCE_EXTENTS.x - 1 - position.x) / WINDOW_STEPS.x;
        continue;
      }
      const index4 element =
          (index4)(padded_position(position.x, SOURCE_EXTENTS.x), padded_position(position.y, SOURCE_EXTENTS.y),
                   padded_position(position.z, SOURCE_EXTENTS.z), position.w);
      load_channels(window + offset_of(slot, WINDOW_STRIDES) * ELEMENT_FLOATS, WINDOW_STRIDES.w, source,
                    at + offset_of(element, strides), strides.w, whole.w, SOURCE_GROUP_STRIDE, lanes);
    }
  }
}
#endif

SEPARATE void load_window(local float* window, Operand source, index_t at, index4 origin, Box rows, Box terms,
                          int lanes, const Sizes sizes) {
  const Box channels = TAPS_ARE_ROWS ? rows : terms, images = TAPS_ARE_ROWS ? terms : rows;
  const index4 source_strides = TAPS_ARE_ROWS ? SOURCE_ROW_STRIDES : SOURCE_TERM_STRIDES;
  const index_t image_stride = TAPS_ARE_ROWS ? SOURCE_TERM_STRIDES.w : SOURCE_ROW_STRIDES.w;

  // The window's elements from `begin` to `end` lie inside the source.
  index4 lowest =
      origin + rows.first * PHASE_ROW_STEPS + terms.first * PHASE_TERM_STEPS - reach_back(terms.extents, sizes);
  index4 whole =
      ((rows.extents - 1) * PHASE_ROW_STEPS + (terms.extents - 1) * max(PHASE_TERM_STEPS, -PHASE_TERM_STEPS)) /
          WINDOW_STEPS +
      1;
  index4 begin = CEIL_DIV(max(-lowest, (index4)0), WINDOW_STEPS);
  index4 end = min(CEIL_DIV(max(SOURCE_EXTENTS - lowest, (index4)0), WINDOW_STEPS), whole);
  lowest.w = channels.first.w, begin.w = 0, end.w = whole.w = channels.extents.w;

#if HAS_PAD_MODE
  local float* const first = window;
  const index_t first_at = at + images.first.w * image_stride;
  end = max(end, begin);
#else
  if (any(end - begin != whole)) {
    const int vectors = CEIL_DIV(images.extents.w * WINDOW_IMAGE_STRIDE * ELEMENT_FLOATS, LANES);
    for (int i = 0; i < vectors; ++i) ((local Vector*)window)[i] = INPUT_GAP;
  }
  if (any(end <= begin)) return;
#endif

  const index4 places = in_order(WINDOW_STRIDES, WINDOW_CHANNEL_FIRST);
  const index4 strides = in_order(source_strides * WINDOW_STEPS, WINDOW_CHANNEL_FIRST);
  const index4 extents = with_long_runs(in_order(end - begin, WINDOW_CHANNEL_FIRST), strides, places);
  window += offset_of(begin, WINDOW_STRIDES) * ELEMENT_FLOATS;
  at += offset_of(lowest + begin * WINDOW_STEPS, source_strides) + images.first.w * image_stride;
  PLAIN for (int image = 0; image < images.extents.w; ++image) {
    if (LANES_ARE_GROUPS) {
      load_lanes((local Vector*)window, places, source, at, extents, strides, SOURCE_GROUP_STRIDE, lanes);
    } else {
      FOR_EACH_RUN(extents)
      load_run(window + RUN_OFFSET(places), source, at + RUN_OFFSET(strides), strides.x, extents.x);
    }
#if HAS_PAD_MODE
    if (any(end - begin != whole)) {
      load_padding(first + image * WINDOW_IMAGE_STRIDE * ELEMENT_FLOATS, source, first_at + image * image_stride,
                   source_strides, lowest, whole, lanes, sizes);
    }
#endif
    window += WINDOW_IMAGE_STRIDE * ELEMENT_FLOATS;
    at += image_stride;
  }
}

// Lists each row's or term's share of an offset into the window.
SEPARATE void list_offsets(local int* list, index4 extents, index4 steps, bool has_channels, bool channel_first,
                           index_t first, const Sizes sizes) {
  index4 strides = steps / WINDOW_STEPS * WINDOW_STRIDES;
  strides.w = has_channels ? WINDOW_STRIDES.w : WINDOW_IMAGE_STRIDE;
  strides = in_order(strides, channel_first);
  extents = in_order(extents, channel_first);
  FOR_EACH_RUN(extents) {
    PLAIN for (int i = 0; i < extents.x; ++i)* list++ = (first + RUN_OFFSET(strides) + i * strides.x) * ELEMENT_FLOATS;
  }
}

INLINE void list_rows(local int* list, index4 rows, const Sizes sizes) {
  list_offsets(list, rows, PHASE_ROW_STEPS, TAPS_ARE_ROWS, ROWS_CHANNEL_FIRST, 0, sizes);
  UNROLL for (int i = 0; i < TILE_ROWS - 1; ++i) list[volume_of(rows) + i] = 0;  // fills up the last tile
}

INLINE void list_terms(local int* list, index4 terms, const Sizes sizes) {
  const index_t first = offset_of(reach_back(terms, sizes) / WINDOW_STEPS, WINDOW_STRIDES);
  list_offsets(list, terms, PHASE_TERM_STEPS, !TAPS_ARE_ROWS, TERMS_CHANNEL_FIRST, first, sizes);
}
