// Copies one operand's tile to local memory: 16 bytes at a time where its terms lie so, and else element by element.
//
// @param COPIES_VECTORS_AHEAD   whether vectors are copied asynchronously
// @param COPIES_ELEMENTS_AHEAD  whether single elements are too

#include "arch/async_copy.cl"
#include "chain/tile.cl"
#include "common/input.cl"

#define LOADS_IN_FLIGHT 8

// An operand, with the lists of its rows or columns and of its terms.
typedef struct {
  Staging staging;
  const global operand_t* tensor;
  const local Place *lines, *terms;
  int line_count;
} Operand;

// What one work-item copies: `own` plus every step-th of `places`.
typedef struct {
  const global operand_t* tensor;
  Place own;
  const local Place* places;
  int first, step, end;
  local char* to;
  int bytes;  // from one place's copy to the next's
} Walk;

INLINE void start_copies(Copies* copies, Walk walk, Guard guard, int bytes) {
#pragma unroll 2
  for (int i = walk.first; i < walk.end; i += walk.step) {
    const Place place = walk.own + walk.places[i];
    start_copy(copies, walk.to + i * walk.bytes, walk.tensor + place.y, bytes, exists(guard, place));
  }
}

INLINE void copy_vectors(Walk walk, Guard guard) {
#pragma unroll 4
  for (int i = walk.first; i < walk.end; i += walk.step) {
    const Place place = walk.own + walk.places[i];
    uint4 bits = INPUT_GAP;
    if (exists(guard, place)) bits = *(const global uint4*)(walk.tensor + place.y);
    *(local uint4*)(walk.to + i * walk.bytes) = bits;
  }
}

INLINE void copy_elements(Walk walk, Guard guard) {
  NO_UNROLL for (int first = walk.first; first < walk.end; first += LOADS_IN_FLIGHT * walk.step) {
    BITS(operand, 1) bits[LOADS_IN_FLIGHT];
    UNROLL for (int j = 0; j < LOADS_IN_FLIGHT; ++j) {
      const int i = first + j * walk.step;
      const Place place = walk.own + walk.places[min(i, walk.end - 1)];
      LOAD_INPUT(bits[j], 1, walk.tensor + place.y, i < walk.end && exists(guard, place));
    }
    UNROLL for (int j = 0; j < LOADS_IN_FLIGHT; ++j) {
      const int i = first + j * walk.step;
      if (i < walk.end) *(local BITS(operand, 1)*)(walk.to + i * walk.bytes) = bits[j];
    }
  }
}

// Lines beyond the tile's edge keep what they held, which reaches only sums that are never stored.
INLINE void stage(Copies* copies, Operand operand, Guard guard, int first_term, int terms, local char* tile) {
  const Staging how = operand.staging;
  const int item = get_local_id(0), across = item & ((1 << how.across_bits) - 1);
  const local Place* term_places = operand.terms + (first_term >> how.vector_bits);
  const int term_count = terms >> how.vector_bits;
  if (across >= (how.across_is_terms ? term_count : operand.line_count)) return;

  const Walk walk = {operand.tensor,
                     (how.across_is_terms ? term_places : operand.lines)[across],
                     how.across_is_terms ? operand.lines : term_places,
                     item >> how.across_bits,
                     GROUP_SIZE >> how.across_bits,
                     how.across_is_terms ? operand.line_count : term_count,
                     tile + across * how.across_bytes,
                     how.walk_bytes};
  if (how.vector_bits > 0) {
#if COPIES_VECTORS_AHEAD
    start_copies(copies, walk, guard, sizeof(uint4));
#else
    copy_vectors(walk, guard);
#endif
  } else {
#if COPIES_ELEMENTS_AHEAD
    start_copies(copies, walk, guard, sizeof(operand_t));
#else
    copy_elements(walk, guard);
#endif
  }
}
