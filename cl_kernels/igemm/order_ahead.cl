// The order that keeps a matrix unit busy. Fragments are loaded a step before they are multiplied, so a stage's last
// products follow the barrier, and hide both the next stage's first loads and the start of the copies.

#include "igemm/pipeline.cl"
#include "igemm/unit.cl"

#define STEP_COLUMNS (B_FRAGMENTS * B_PRODUCTS)

typedef struct {
  FragmentA a[A_FRAGMENTS];
  FragmentB b[B_FRAGMENTS];
} Ahead;

INLINE void load_step(Pipeline* line, Ahead* fragments, Wave wave, int step) {
#if UNIT_SUMS_LINES
  load_own_step(wave, fragments->a, fragments->b, full_a(line), full_b(line), step);
#else
  UNROLL for (int i = 0; i < A_FRAGMENTS; ++i) fragments->a[i] = load_a(wave, full_a(line), i, step);
  UNROLL for (int j = 0; j < B_FRAGMENTS; ++j) fragments->b[j] = load_b(wave, full_b(line), j, step);
#endif
}

// It goes back and forth, so that neighbouring products always share an operand.
INLINE void multiply_columns(Wave wave, Sums sums, const Ahead* fragments, int first, int end) {
  UNROLL for (int j = first; j < end; ++j) {
    UNROLL for (int turn = 0; turn < A_FRAGMENTS; ++turn) {
      const int i = j % 2 == 0 ? turn : A_FRAGMENTS - 1 - turn;
      mma(wave, sums, i, j, fragments->a[i], fragments->b[j / B_PRODUCTS]);
    }
  }
}

// What multiply_stage() ends with, but with nothing to multiply yet.
INLINE void run_ahead(Pipeline* line, Ahead* ahead, Wave wave, View view, const Sizes sizes) {
  start_a(line, view, sizes);
  start_b(line, view, sizes);
  await_stage(line);
  load_step(line, ahead, wave, 0);
}

INLINE void multiply_stage(Pipeline* line, Ahead* ahead, Wave wave, Sums sums, View view, index_t k,
                           const Sizes sizes) {
  UNROLL for (int step = 1; step < STEPS; ++step) {
    const Ahead now = *ahead;
    load_step(line, ahead, wave, step);
    multiply_columns(wave, sums, &now, 0, STEP_COLUMNS);
#if UNIT_SUMS_LINES
    sum_lines(now.a, now.b, line->a.lines, line->b.lines, step - 1);
#endif
  }
  finish_filling(line);
  turn_stages(line);
  // A read into registers touches no stage, and so need not wait for the barrier.
  if (!A_IS_ASYNC) start_a(line, view, sizes);
  if (!B_IS_ASYNC) start_b(line, view, sizes);
  await_stage(line);

  // Asynchronous copies stay together, since each one that follows a load of fragments waits for it.
  const Ahead last = *ahead;
  load_step(line, ahead, wave, 0);
  multiply_columns(wave, sums, &last, 0, STEP_COLUMNS / 2);
  if (A_IS_ASYNC) start_a(line, view, sizes);
  if (B_IS_ASYNC) start_b(line, view, sizes);
  multiply_columns(wave, sums, &last, STEP_COLUMNS / 2, STEP_COLUMNS);
#if UNIT_SUMS_LINES
  sum_lines(last.a, last.b, line->a.lines, line->b.lines, STEPS - 1);
#endif
}
