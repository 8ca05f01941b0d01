// Copies one operand's tiles to local memory: 16 bytes at a time where its terms lie so, and else element by element.
// Lines beyond the tile's edge keep what they held, which reaches only sums that are never stored.
//
// @param ITEM_VECTORS           that a work-item copies of one operand for a stage, at most
// @param COPIES_VECTORS_AHEAD   whether vectors are copied asynchronously
// @param COPIES_ELEMENTS_AHEAD  whether single elements are too

#include "arch/async_copy.cl"
#include "chain/tile.cl"
#include "common/input.cl"

#define GROUP_BITS (31 - clz(GROUP_SIZE))
#define ELEMENTS_AT_ONCE (COPIES_ELEMENTS_AHEAD ? 4 : 8)

// A work-item's share of an operand. It has one place across the tile, and walks down the other way. This is filled in
// place and has no bool, or NVIDIA's compiler would keep it byte by byte.
typedef struct {
  const global operand_t* tensor;
  Guard guard;
  Layout layout;
  int has_vectors, across_is_terms;
  const local Place* terms;  // the next stage's, from the work-item's first on
  int stage_terms;           // entries of that list for a stage
  const local Place* lines;  // rows or columns, from the work-item's first on
  Place own_lines[ITEM_VECTORS];
  int copies;                  // for a stage
  int step;                    // from one copy to the next, in the list that is walked
  int first_byte, step_bytes;  // and in a stage
} Stager;

INLINE void open_stager(Stager* stager, Staging how, const local Piece* piece, const local Place* lines, int line_count,
                        const local Place* terms, int first_byte) {
  const int item = get_local_id(0), across = item & ((1 << how.across_bits) - 1), walked = item >> how.across_bits;
  const int line = how.across_is_terms ? walked : across, step = GROUP_SIZE >> how.across_bits;
  const int left = line >= line_count ? 0 : (how.across_is_terms ? line_count : piece->tile_k) - walked;
  first_byte += across * how.across_bytes + walked * how.walk_bytes;
  stager->layout = piece->layout;
  stager->has_vectors = how.vector_bits;
  stager->across_is_terms = how.across_is_terms;
  stager->terms = terms + (how.across_is_terms ? across : walked);
  stager->stage_terms = piece->tile_k >> how.vector_bits;
  stager->lines = lines + line;
  UNROLL for (int i = 0; i < ITEM_VECTORS; ++i) stager->own_lines[i] = lines[min(line + i * step, line_count - 1)];
  stager->copies = (left + step - 1) >> (GROUP_BITS - how.across_bits);
  stager->step = step;
  stager->first_byte = stager->has_vectors ? swizzled(piece->layout, first_byte) : first_byte;
  stager->step_bytes = step * how.walk_bytes;
}

// Vectors always lie across the terms, and a work-item's are a multiple of eight lines apart.
INLINE void copy_vectors(Copies* copies, const Stager* stager, local char* stage) {
  local char* const to = stage + stager->first_byte;
  const Place term = *stager->terms;
  UNROLL for (int i = 0; i < ITEM_VECTORS; ++i) {
    const Place place = stager->own_lines[i] + term;
    const global uint4* from = (const global uint4*)(stager->tensor + place.y);
    if (i >= stager->copies) break;
#if COPIES_VECTORS_AHEAD
    start_copy(copies, to + i * stager->step_bytes, from, sizeof(uint4), exists(stager->guard, place));
#else
    *(local uint4*)(to + i * stager->step_bytes) = exists(stager->guard, place) ? *from : INPUT_GAP;
#endif
  }
}

// The last copy is repeated to fill up a batch, and a gap reads the tensor's first element. So nothing branches, and a
// batch's loads overlap.
INLINE void copy_elements(Copies* copies, const Stager* stager, local char* stage) {
  const Place own = stager->across_is_terms ? *stager->terms : stager->own_lines[0];
  const local Place* walked = stager->across_is_terms ? stager->lines : stager->terms;
  NO_UNROLL for (int first = 0; first < stager->copies; first += ELEMENTS_AT_ONCE) {
    local operand_t* to[ELEMENTS_AT_ONCE];
    Place places[ELEMENTS_AT_ONCE];
    UNROLL for (int i = 0; i < ELEMENTS_AT_ONCE; ++i) {
      const int index = min(first + i, stager->copies - 1);
      places[i] = own + walked[index * stager->step];
      to[i] = (local operand_t*)(stage + swizzled(stager->layout, stager->first_byte + index * stager->step_bytes));
    }
#if COPIES_ELEMENTS_AHEAD
    UNROLL for (int i = 0; i < ELEMENTS_AT_ONCE; ++i) {
      start_copy(copies, to[i], stager->tensor + places[i].y, sizeof(operand_t), exists(stager->guard, places[i]));
    }
#else
    operand_t values[ELEMENTS_AT_ONCE];
    UNROLL for (int i = 0; i < ELEMENTS_AT_ONCE; ++i) values[i] = stager->tensor[safe_offset(stager->guard, places[i])];
    UNROLL for (int i = 0; i < ELEMENTS_AT_ONCE; ++i) {
      *to[i] = exists(stager->guard, places[i]) ? values[i] : INPUT_GAP;
    }
#endif
  }
}

INLINE void stage_next(Copies* copies, Stager* stager, local char* stage) {
  if (stager->has_vectors) {
    copy_vectors(copies, stager, stage);
  } else {
    copy_elements(copies, stager, stage);
  }
  stager->terms += stager->stage_terms;
}
