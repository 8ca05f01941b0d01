// Brings one operand into local memory, a tile of SIDE_LINES x SIDE_TERMS at a time. The work-items form a grid of
// SIDE_LINE_LANES x SIDE_TERM_LANES, each on a vector that runs along the terms or along the lines, and the grid covers
// the tile in several turns.

#define SIDE_LINE_VECTOR (SIDE_ALONG_TERMS ? 1 : SIDE_VECTOR)
#define SIDE_TERM_VECTOR (SIDE_ALONG_TERMS ? SIDE_VECTOR : 1)
#define SIDE_LINE_SPAN (SIDE_LINE_LANES * SIDE_LINE_VECTOR)
#define SIDE_TERM_SPAN (SIDE_TERM_LANES * SIDE_TERM_VECTOR)
#define SIDE_LINE_TURNS (SIDE_LINES / SIDE_LINE_SPAN)
#define SIDE_TERM_TURNS (SIDE_TERMS / SIDE_TERM_SPAN)

typedef struct {
  const global operand_t* data;
  int line, term;  // of this work-item's first vector, within the tile
  Part lines[SIDE_LINE_TURNS];
  BITS(operand, SIDE_VECTOR) held[SIDE_TERM_TURNS][SIDE_LINE_TURNS];
} side_stager_t;

INLINE bool side_lane_is_idle(void) {
  return SIDE_LINE_LANES * SIDE_TERM_LANES < GROUP_SIZE && get_local_id(0) >= SIDE_LINE_LANES * SIDE_TERM_LANES;
}

INLINE int side_place(const side_stager_t* stager, int line_turn, int term_turn) {
  return (stager->line + line_turn * SIDE_LINE_SPAN) * SIDE_LINE_PITCH +
         (stager->term + term_turn * SIDE_TERM_SPAN) * SIDE_TERM_PITCH;
}

INLINE void side_open(side_stager_t* stager, const global operand_t* data, View view, index_t first_line,
                      const Sizes sizes) {
  const uint item = get_local_id(0);
  stager->data = data;
  stager->line = (SIDE_ALONG_TERMS ? item / SIDE_TERM_LANES : item % SIDE_LINE_LANES) * SIDE_LINE_VECTOR;
  stager->term = (SIDE_ALONG_TERMS ? item % SIDE_TERM_LANES : item / SIDE_LINE_LANES) * SIDE_TERM_VECTOR;

  // Lines past the end repeat the last one, since their sums are never stored.
  const index_t last_line = side_line_count(view) - SIDE_LINE_VECTOR;
  UNROLL for (int turn = 0; turn < SIDE_LINE_TURNS; ++turn) {
    stager->lines[turn] = side_line(view, min(first_line + stager->line + turn * SIDE_LINE_SPAN, last_line), sizes);
  }
}

INLINE void side_start(side_stager_t* stager, local staged_t* tile, View view, index_t first_term, const Sizes sizes) {
  if (side_lane_is_idle()) return;
  UNROLL for (int term_turn = 0; term_turn < SIDE_TERM_TURNS; ++term_turn) {
    const index_t index = first_term + stager->term + term_turn * SIDE_TERM_SPAN;
    const Part term = side_term(view, index, sizes);
    UNROLL for (int line_turn = 0; line_turn < SIDE_LINE_TURNS; ++line_turn) {
      const Part line = stager->lines[line_turn];
      // Adding without a sign keeps compilers from holding a 64-bit pointer for every line.
      const index_t offset = (unsigned_index_t)line.offset + (unsigned_index_t)term.offset + side_detour(line, term);
      side_start_copy(&stager->held[term_turn][line_turn], tile + side_place(stager, line_turn, term_turn),
                      ADVANCE(const operand_t, stager->data, offset),
                      (index < view.terms.count) & side_exists(line, term, sizes));
    }
  }
}

INLINE void side_finish(const side_stager_t* stager, local staged_t* tile) {
  if (side_lane_is_idle()) return;
  UNROLL for (int term_turn = 0; term_turn < SIDE_TERM_TURNS; ++term_turn) {
    UNROLL for (int line_turn = 0; line_turn < SIDE_LINE_TURNS; ++line_turn) {
      side_finish_copy(stager->held[term_turn][line_turn], tile + side_place(stager, line_turn, term_turn));
    }
  }
}

// The tile that the unit multiplies is the one that was filled.
INLINE const local staged_t* side_tile(const side_stager_t* stager, const local staged_t* filled, local staged_t* spare,
                                       View view, index_t first_term, const Sizes sizes) {
  return filled;
}
