// Stores the sums in chunk[row, column] through the epilogue.

#include "clblast/chunk.cl"
#include "common/store.cl"

KERNEL store_sums(CHUNK_PARAMETERS, OUTPUT_PARAMETERS, const Sizes sizes) {
  const Output output = OUTPUT_FROM_PARAMETERS;
  index_t row_index, column;
  if (!locate(&row_index, &column, sizes)) return;
  const index4 row = ROW_DIGITS(row_index);
  store_result(output, load_channel(output, column), offset_of(row, RESULT_STRIDES) + column * RESULT_COLUMN_STRIDE,
               offset_of(row, RESIDUAL_STRIDES) + column * RESIDUAL_COLUMN_STRIDE,
               chunk[chunk_offset + get_global_id(0)]);
}
