// The main loop, which knows nothing of convolution. A work-group computes TILE_ROWS x TILE_COLUMNS sums over its
// split's share of the terms, TILE_TERMS a step. While one stage of local memory is multiplied, the others fill.

#define STAGE_ELEMENTS (SOURCE_TILE_ELEMENTS + FACTOR_TILE_ELEMENTS)
#define SOURCE_STARTS_LATE (SOURCE_IS_ASYNC && STAGES > 2)
#define FACTOR_STARTS_LATE (FACTOR_IS_ASYNC && STAGES > 2)

#if SOURCE_IS_ASYNC || FACTOR_IS_ASYNC
INLINE void end_step_of_copies(void) { asm volatile("cp.async.commit_group;" ::: "memory"); }
INLINE void await_oldest_step(void) { asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory"); }
#else
INLINE void end_step_of_copies(void) {}
INLINE void await_oldest_step(void) {}
#endif

#define FOR_EACH_SUM(i, j) UNROLL for (int i = 0; i < ITEM_ROWS; ++i) UNROLL for (int j = 0; j < ITEM_COLUMNS; ++j)

KERNEL igemm(BUFFER(const operand_t, source), BUFFER(const operand_t, factor), BUFFER(const int, shifts),
             OUTPUT_PARAMETERS, const Sizes sizes) {
  local uint4 memory[LOCAL_BYTES / 16];
  local staged_t* stages = (local staged_t*)memory;

  // Work-groups that start together share their rows of the source.
  Corner corner;
  index_t rest = get_group_id(0);
  corner.column = take_digit(&rest, CEIL_DIV(COLUMNS, TILE_COLUMNS)) * TILE_COLUMNS;
  corner.group = take_digit(&rest, GROUPS);
  const View view = open_view(take_digit(&rest, PHASES), shifts + shifts_offset, sizes);
  corner.row = take_digit(&rest, ROW_TILES) * TILE_ROWS;
  const index_t split = SPLITS > 1 ? rest : 0;
  if (PHASES > 1 && corner.row >= view.rows.count) return;

  const index_t share = CEIL_DIV(CEIL_DIV(view.terms.count, TILE_TERMS), SPLITS) * TILE_TERMS;
  const index_t first_term = split * share, end_term = min(first_term + share, view.terms.count);

  source_stager_t source_stager;
  factor_stager_t factor_stager;
  source_open(&source_stager, source + source_offset + corner.group * SOURCE_GROUP_STRIDE, view, corner.row, sizes);
  factor_open(&factor_stager, factor + factor_offset + corner.group * FACTOR_GROUP_STRIDE, view, corner.column, sizes);

  UNROLL for (int step = 0; step < STAGES - 1; ++step) {
    local staged_t* filling = stages + step * STAGE_ELEMENTS;
    source_start(&source_stager, filling, view, first_term + step * TILE_TERMS, sizes);
    factor_start(&factor_stager, filling + SOURCE_TILE_ELEMENTS, view, first_term + step * TILE_TERMS, sizes);
    end_step_of_copies();
    source_finish(&source_stager, filling);
    factor_finish(&factor_stager, filling + SOURCE_TILE_ELEMENTS);
  }

  // A long sum goes block by block, which keeps its rounding error small. `volatile` spares the registers.
  volatile sum_t blocks[ITEM_ROWS][ITEM_COLUMNS];
  sum_t sums[ITEM_ROWS][ITEM_COLUMNS];
  FOR_EACH_SUM(i, j) sums[i][j] = 0;
  if (BLOCK_TERMS) FOR_EACH_SUM(i, j) blocks[i][j] = 0;

  int full_at = 0, filling_at = (STAGES - 1) * STAGE_ELEMENTS;
  NO_UNROLL for (index_t term = first_term; term < end_term; term += TILE_TERMS) {
    await_oldest_step();
    barrier(CLK_LOCAL_MEM_FENCE);
    local staged_t *full = stages + full_at, *filling = stages + filling_at;
    const index_t ahead = term + (STAGES - 1) * TILE_TERMS;

    // Reads into registers need the multiplication to hide them. Asynchronous copies have a stage to spare for that,
    // and come after it, so that the multipliers do not wait for their addresses.
    if (!SOURCE_STARTS_LATE) source_start(&source_stager, filling, view, ahead, sizes);
    if (!FACTOR_STARTS_LATE) factor_start(&factor_stager, filling + SOURCE_TILE_ELEMENTS, view, ahead, sizes);
    multiply(sums, source_tile(&source_stager, full, stages + STAGES * STAGE_ELEMENTS, view, term, sizes),
             full + SOURCE_TILE_ELEMENTS);
    if (SOURCE_STARTS_LATE) source_start(&source_stager, filling, view, ahead, sizes);
    if (FACTOR_STARTS_LATE) factor_start(&factor_stager, filling + SOURCE_TILE_ELEMENTS, view, ahead, sizes);
    end_step_of_copies();
    source_finish(&source_stager, filling);
    factor_finish(&factor_stager, filling + SOURCE_TILE_ELEMENTS);
    filling_at = full_at;
    full_at = full_at == (STAGES - 1) * STAGE_ELEMENTS ? 0 : full_at + STAGE_ELEMENTS;

    if (BLOCK_TERMS && (term & (BLOCK_TERMS - 1)) < TILE_TERMS) {
      FOR_EACH_SUM(i, j) blocks[i][j] += sums[i][j], sums[i][j] = 0;
    }
  }
  if (BLOCK_TERMS) FOR_EACH_SUM(i, j) sums[i][j] += blocks[i][j];

  // The copies that ran ahead of the last step must land before their stages are used again.
  UNROLL for (int step = 0; step < STAGES - 2; ++step) end_step_of_copies();
  await_oldest_step();

  Output output = OUTPUT_FROM_PARAMETERS;
  output.result += split * SPLIT_PITCH;
  store_tile(output, view, corner, sums, (local sum_t*)memory, sizes);
}
