// The implicit GEMM, which knows nothing of convolution. A work-group computes TILE_M x TILE_N sums over its split's
// share of k, TILE_K a stage.
//
// @param ORDER            igemm/order_*.cl
// @param STORE            igemm/store_*.cl
// @param LOCAL_BYTES      local memory for the stages, and then for the sums on their way out
// @param M_TILES          tiles along m, in the largest phase
// @param BLOCK_K          how much of k is summed before the sums are set aside, or 0
// @param JOINS            whether the splits are added up in this launch
// @param HAS_WAYS         whether WAYS is more than 1
// @param HAS_COLUMN_SUMS  whether a constant filter's columns were summed ahead

#include "common/split.cl"
#include "igemm/view.cl"
#include "igemm/pipeline.cl"
#include ORDER
#include STORE
#if IS_QUANTISED
#include "igemm/zero_points.cl"
#endif
#if HAS_COLUMN_SUMS
#include "igemm/column_sums.cl"
#endif
#if JOINS
#include "matrix/join.cl"
#endif
#if HAS_WAYS
#include "igemm/ways.cl"
#endif
#if BLOCK_K
#include "common/long_sum.cl"
#endif

KERNEL igemm(BUFFER(const operand_t, source), BUFFER(const operand_t, factor),
#if IS_SHIFTED
             BUFFER(const int, shifts),
#endif
#if HAS_IN_AFFINE
             AFFINE_PARAMETERS,
#endif
#if HAS_ZERO_POINTS
             ZERO_PARAMETERS,
#endif
#if JOINS
             BUFFER(sum_t, joints), ulong ticket,
#endif
             OUTPUT_PARAMETERS, const Sizes sizes) {
  local uint4 memory[LOCAL_BYTES / 16] __attribute__((aligned(128)));

  // Work-groups that start together share their rows of the source.
  Corner corner;
  index_t rest = get_group_id(0);
  corner.column = take_digit(&rest, CEIL_DIV(COLUMNS, TILE_N)) * TILE_N;
  corner.group = take_digit(&rest, GROUPS);
  View view = open_view(take_digit(&rest, PHASES), sizes);
#if IS_SHIFTED
  view.shifts = shifts + shifts_offset;
#endif
  corner.row = take_digit(&rest, M_TILES) * TILE_M;
  const index_t split = SPLITS > 1 ? rest : 0;
  if (PHASES > 1 && corner.row >= view.rows.count) return;

  const index_t share = CEIL_DIV(CEIL_DIV(view.terms.count, TILE_K), SPLITS) * TILE_K;
  const index_t first_k = split * share, end_k = min(first_k + share, view.terms.count);

  Copies copies = {0};
  Pipeline line;
#if IS_QUANTISED
  const Zeros zeros = ZEROS_FROM_PARAMETERS;
  const TileZeros tile_zeros = open_zeros(zeros, &line, corner, sizes);
#endif
  line.copies = &copies;
  line.stages = (local staged_t*)memory;
  a_open(&line.a, source + source_offset + corner.group * SOURCE_GROUP_STRIDE, view, corner.row, end_k, sizes);
  b_open(&line.b, factor + factor_offset + corner.group * FACTOR_GROUP_STRIDE, view, corner.column, end_k, sizes);
#if HAS_PROLOGUE
  open_changer(&line.changer, (Prologue)PROLOGUE_FROM_PARAMETERS, &line.a, view, corner, first_k, sizes);
#endif
  prime(&line, view, first_k, sizes);

#if JOINS
  const Joint joint = open_joint(joints + joints_offset, ticket, get_group_id(0), split, sizes);
#endif
  Sums sums;
  FOR_EACH_SUM(i, j) sums[i][j] = 0;
  const Wave wave = open_wave(line.stages + STAGE_ELEMENTS);
  Ahead ahead;
  run_ahead(&line, &ahead, wave, view, sizes);
#if BLOCK_K
  volatile sum_t aside[ITEM_M * ITEM_N];
  clear_aside(aside, ITEM_M * ITEM_N);
  NO_UNROLL for (index_t k = first_k; k < end_k;) {
    // Blocks end at multiples of BLOCK_K, since a counter of their own would cost some tilings a resident group.
#ifndef COMPILER_IS_MESA  // where this pragma on a do loop ends the process
    NO_UNROLL
#endif
    do {
      multiply_stage(&line, &ahead, wave, sums, view, k, sizes);
      k += TILE_K;
    } while (k < end_k && (uint)k % BLOCK_K >= TILE_K);
    if (k < end_k) BY_ROWS(set_aside, aside, sums, ITEM_M, ITEM_N);
  }
  BY_ROWS(take_back, aside, sums, ITEM_M, ITEM_N);
#else
  NO_UNROLL for (index_t k = first_k; k < end_k; k += TILE_K) multiply_stage(&line, &ahead, wave, sums, view, k, sizes);
#endif

  // The copies that ran ahead of the last step must land before their stages are used again.
  await_copies(&copies);

#if HAS_WAYS
  add_ways(sums, (local sum_t*)memory);
#endif
#if HAS_COLUMN_SUMS
  add_column_terms(sums, tile_zeros, factor + factor_offset, view, corner, split, sizes);
#endif
#if IS_QUANTISED
  remove_zeros(sums, tile_zeros, &line, max(end_k - first_k, (index_t)0), (local LineTable*)memory);
#endif
#if JOINS
  local int* is_last = (local int*)memory;
  leave_sums(joint, &sums[0][0]);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) == 0) *is_last = arrives_last(joint, sizes);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (!*is_last) return;
  add_up(joint, &sums[0][0], sizes);
#endif

  Output output = OUTPUT_FROM_PARAMETERS;
  output.result += split * SPLIT_PITCH;
  store_sums(output, view, corner, wave, sums, (local sum_t*)memory, sizes);
}
