// The order that takes the fewest registers: a stage is multiplied in one go, and the copies come before or after.

#include "igemm/unit.cl"
#include "igemm/pipeline.cl"

// Reads into registers need the multiplication to hide them. Asynchronous copies have a stage to spare for that, and
// come after it, so that the multipliers do not wait for their addresses.
#define A_STARTS_LATE (A_IS_ASYNC && STAGES > 2)
#define B_STARTS_LATE (B_IS_ASYNC && STAGES > 2)

typedef int Ahead;  // nothing is

INLINE void run_ahead(Pipeline* line, Ahead* ahead, Wave wave, View view, const Sizes sizes) {}

INLINE void multiply_stage(Pipeline* line, Ahead* ahead, Wave wave, Sums sums, View view, index_t k,
                           const Sizes sizes) {
  await_stage(line);
  if (!A_STARTS_LATE) start_a(line, view, sizes);
  if (!B_STARTS_LATE) start_b(line, view, sizes);
#if HAS_HALO
  multiply(wave, sums, a_gather(&line->a, full_a(line), line->stages + STAGES * STAGE_ELEMENTS, view, k, sizes),
           full_b(line));
#else
#if UNIT_SUMS_LINES
  multiply_and_sum(wave, sums, line->a.lines, line->b.lines, full_a(line), full_b(line));
#else
  multiply(wave, sums, full_a(line), full_b(line));
#endif
#endif
  if (A_STARTS_LATE) start_a(line, view, sizes);
  if (B_STARTS_LATE) start_b(line, view, sizes);
  finish_filling(line);
  turn_stages(line);
}
