// The stages of local memory. While the full one is multiplied, the others fill. An order's file says when.
//
// @param STAGES             stages in local memory, 2 or more
// @param STAGERS_SUM_LINES  whether quantised operands are summed as they are staged
// @param UNIT_SUMS_LINES    whether they are summed as they are multiplied

#include "matrix/unit.cl"
#include "igemm/view.cl"
#if HAS_HALO
#include "igemm/halo.cl"
#else
#include "igemm/stage.cl"  // @as a_
#endif
#include "igemm/stage.cl"  // @as b_
#include "common/prologue.cl"
#if HAS_PROLOGUE
#include "igemm/change.cl"
#endif
#if STAGERS_SUM_LINES
// @param SUMS_BY_DOTS      whether the device has an instruction for dot products
// @param LINE_DOT_PRODUCT  arch/dot_*.cl
#include LINE_DOT_PRODUCT
#include "igemm/held_lines.cl"  // @as a_
#include "igemm/held_lines.cl"  // @as b_
#endif
#if UNIT_SUMS_LINES
#include "igemm/fragment_lines.cl"
#endif

#define STAGE_ELEMENTS (A_ELEMENTS + B_ELEMENTS)

typedef struct {
  a_stager_t a;
  b_stager_t b;
  Copies* copies;
  local staged_t* stages;
  int full_at, filling_at;
  index_t filling_k;
#if HAS_PROLOGUE
  Changer changer;
#endif
} Pipeline;

INLINE const local staged_t* full_a(const Pipeline* line) { return line->stages + line->full_at; }
INLINE const local staged_t* full_b(const Pipeline* line) { return line->stages + line->full_at + A_ELEMENTS; }

// Each starts an operand's copies to the stage that is filling.
INLINE void start_a(Pipeline* line, View view, const Sizes sizes) {
  a_start(&line->a, line->copies, line->stages + line->filling_at, view, line->filling_k, sizes);
}

INLINE void start_b(Pipeline* line, View view, const Sizes sizes) {
  b_start(&line->b, line->copies, line->stages + line->filling_at + A_ELEMENTS, view, line->filling_k, sizes);
}

// After both have started.
INLINE void finish_filling(Pipeline* line) {
  end_batch(line->copies);
#if HAS_PROLOGUE
  if (!A_IS_ASYNC) change_stage(&line->changer, &line->a, 0);
#endif
#if STAGERS_SUM_LINES
  a_prepare_held(&line->a);
  b_prepare_held(&line->b);
#endif
  a_finish(&line->a, line->stages + line->filling_at);
  b_finish(&line->b, line->stages + line->filling_at + A_ELEMENTS);
  line->filling_k += TILE_K;
}

// With both stagers open, starts to fill all stages but the last.
INLINE void prime(Pipeline* line, View view, index_t first_k, const Sizes sizes) {
  line->full_at = line->filling_at = 0;
  line->filling_k = first_k;
  UNROLL for (int stage = 0; stage < STAGES - 1; ++stage) {
    start_a(line, view, sizes);
    start_b(line, view, sizes);
    finish_filling(line);
    line->filling_at += STAGE_ELEMENTS;
  }
}

// The full stage fills next, once await_stage() has passed.
INLINE void turn_stages(Pipeline* line) {
  line->filling_at = line->full_at;
  line->full_at = line->full_at == (STAGES - 1) * STAGE_ELEMENTS ? 0 : line->full_at + STAGE_ELEMENTS;
}

INLINE void await_stage(Pipeline* line) {
  AWAIT_BATCHES(line->copies, STAGES - 2);
#if HAS_PROLOGUE
  if (A_IS_ASYNC) change_stage(&line->changer, &line->a, line->stages + line->full_at);
#endif
  barrier(CLK_LOCAL_MEM_FENCE);
}
