// The general direct kernel, with a work-item for each element of the result.
//
// @param SUM_TERMS            direct/sum_*.cl
// @param ELEMENTS             elements of the result
// @param COLUMNS_ARE_FASTEST  whether the result's columns are neighbours

#include SUM_TERMS
#include "common/store.cl"

KERNEL direct_general(BUFFER(const operand_t, source), BUFFER(const operand_t, factor),
#if HAS_ZERO_POINTS
                      ZERO_PARAMETERS,
#endif
#if IS_SHIFTED
                      BUFFER(const int, shifts),
#endif
#if HAS_IN_AFFINE
                      AFFINE_PARAMETERS,
#endif
                      OUTPUT_PARAMETERS, const Sizes sizes) {
  const Output output = OUTPUT_FROM_PARAMETERS;
  index_t rest = get_global_id(0), channel = 0;
  if (rest >= ELEMENTS) return;

  // Neighbouring work-items write neighbouring elements.
  index4 row;
  if (COLUMNS_ARE_FASTEST) channel = take_digit(&rest, GROUPS * COLUMNS);
  row.x = take_digit(&rest, ROW_EXTENTS.x);
  row.y = take_digit(&rest, ROW_EXTENTS.y);
  row.z = take_digit(&rest, ROW_EXTENTS.z);
  if (!COLUMNS_ARE_FASTEST) channel = take_digit(&rest, GROUPS * COLUMNS);
  row.w = rest;
  const index_t group = channel / COLUMNS, column = channel % COLUMNS;

  source += source_offset + group * SOURCE_GROUP_STRIDE + row.w * SOURCE_ROW_STRIDES.w;
  factor += factor_offset + group * FACTOR_GROUP_STRIDE + column * FACTOR_COLUMN_STRIDE;
  Operands operands = {source, factor, channel};
#if IS_QUANTISED
  const Zeros zeros = ZEROS_FROM_PARAMETERS;
  operands.source_zero = source_zero(zeros), operands.factor_zero = factor_zero(zeros, channel);
#endif
#if IS_SHIFTED
  operands.shifts = shifts + shifts_offset;
#endif
#if SHUFFLES_FACTOR
  operands.factor += SHUFFLED_OFFSET(channel);
#endif
#if HAS_PROLOGUE
  const Prologue prologue = PROLOGUE_FROM_PARAMETERS;
  operands.prologue = own_prologue(prologue, row, group, channel, sizes);
#endif
  store_result(output, load_channel(output, channel), offset_of(row, RESULT_STRIDES) + RESULT_COLUMN(channel),
               offset_of(row, RESIDUAL_STRIDES) + RESIDUAL_COLUMN(channel), sum_terms(operands, row, sizes));
}
