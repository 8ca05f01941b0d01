// The main loop of the implicit GEMM, which knows nothing of convolution. A work-group computes TILE_M x TILE_N sums
// over its split's share of k, TILE_K a step. While one stage of local memory is multiplied, the others fill.
//
// @param STAGES       stages in local memory, 2 or more
// @param LOCAL_BYTES  local memory for the stages, and then for the sums on their way out
// @param M_TILES      tiles along m, in the largest phase
// @param BLOCK_K      how much of k is summed before the sums are set aside, or 0
// @param JOINS        whether the splits are added up in this launch

#include "common/split.cl"
#include "igemm/view.cl"
#if HAS_HALO
#include "igemm/halo.cl"
#else
#include "igemm/stage.cl"  // @as a_
#endif
#include "igemm/stage.cl"  // @as b_
#include "igemm/store_tile.cl"
#if JOINS
#include "matrix/join.cl"
#endif

#define STAGE_ELEMENTS (A_ELEMENTS + B_ELEMENTS)
#define A_STARTS_LATE (A_IS_ASYNC && STAGES > 2)
#define B_STARTS_LATE (B_IS_ASYNC && STAGES > 2)

#define FOR_EACH_SUM(i, j) UNROLL for (int i = 0; i < ITEM_M; ++i) UNROLL for (int j = 0; j < ITEM_N; ++j)

KERNEL igemm(BUFFER(const operand_t, source), BUFFER(const operand_t, factor),
#if IS_SHIFTED
             BUFFER(const int, shifts),
#endif
#if JOINS
             BUFFER(sum_t, joints), ulong ticket,
#endif
             OUTPUT_PARAMETERS, const Sizes sizes) {
  local uint4 memory[LOCAL_BYTES / 16];
  local staged_t* stages = (local staged_t*)memory;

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
  a_stager_t a_stager;
  b_stager_t b_stager;
  a_open(&a_stager, source + source_offset + corner.group * SOURCE_GROUP_STRIDE, view, corner.row, sizes);
  b_open(&b_stager, factor + factor_offset + corner.group * FACTOR_GROUP_STRIDE, view, corner.column, sizes);

  UNROLL for (int step = 0; step < STAGES - 1; ++step) {
    local staged_t* filling = stages + step * STAGE_ELEMENTS;
    a_start(&a_stager, &copies, filling, view, first_k + step * TILE_K, sizes);
    b_start(&b_stager, &copies, filling + A_ELEMENTS, view, first_k + step * TILE_K, sizes);
    end_batch(&copies);
    a_finish(&a_stager, filling);
    b_finish(&b_stager, filling + A_ELEMENTS);
  }

#if JOINS
  const Joint joint = open_joint(joints + joints_offset, ticket, get_group_id(0), split, sizes);
#endif
  Sums sums;
  FOR_EACH_SUM(i, j) sums[i][j] = 0;
#if BLOCK_K
  // A long sum goes block by block, which keeps its rounding error small. `volatile` spares the registers.
  volatile Sums blocks;
  FOR_EACH_SUM(i, j) blocks[i][j] = 0;
#endif

  const Wave wave = open_wave(stages + STAGE_ELEMENTS);
  int full_at = 0, filling_at = (STAGES - 1) * STAGE_ELEMENTS;
  NO_UNROLL for (index_t k = first_k; k < end_k; k += TILE_K) {
    AWAIT_BATCHES(&copies, STAGES - 2);
    barrier(CLK_LOCAL_MEM_FENCE);
    local staged_t *full = stages + full_at, *filling = stages + filling_at;
    const index_t ahead = k + (STAGES - 1) * TILE_K;

    // Reads into registers need the multiplication to hide them. Asynchronous copies have a stage to spare for that,
    // and come after it, so that the multipliers do not wait for their addresses.
    if (!A_STARTS_LATE) a_start(&a_stager, &copies, filling, view, ahead, sizes);
    if (!B_STARTS_LATE) b_start(&b_stager, &copies, filling + A_ELEMENTS, view, ahead, sizes);
#if HAS_HALO
    multiply(wave, sums, a_gather(&a_stager, full, stages + STAGES * STAGE_ELEMENTS, view, k, sizes),
             full + A_ELEMENTS);
#else
    multiply(wave, sums, full, full + A_ELEMENTS);
#endif
    if (A_STARTS_LATE) a_start(&a_stager, &copies, filling, view, ahead, sizes);
    if (B_STARTS_LATE) b_start(&b_stager, &copies, filling + A_ELEMENTS, view, ahead, sizes);
    end_batch(&copies);
    a_finish(&a_stager, filling);
    b_finish(&b_stager, filling + A_ELEMENTS);
    filling_at = full_at;
    full_at = full_at == (STAGES - 1) * STAGE_ELEMENTS ? 0 : full_at + STAGE_ELEMENTS;

#if BLOCK_K
    if ((k & (BLOCK_K - 1)) < TILE_K) FOR_EACH_SUM(i, j) blocks[i][j] += sums[i][j], sums[i][j] = 0;
#endif
  }
#if BLOCK_K
  FOR_EACH_SUM(i, j) sums[i][j] += blocks[i][j];
#endif

  // The copies that ran ahead of the last step must land before their stages are used again.
  UNROLL for (int step = 0; step < STAGES - 2; ++step) end_batch(&copies);
  AWAIT_BATCHES(&copies, STAGES - 2);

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
  store_tile(output, view, corner, sums, (local sum_t*)memory, sizes);
}
