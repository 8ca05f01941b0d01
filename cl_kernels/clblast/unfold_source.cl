// Unfolds the source into a chunk (im2col): chunk[row, term] = the source element that the term reads for the row, or 0
// in the padding.

#include "clblast/chunk.cl"
#include "common/input.cl"

KERNEL unfold_source(CHUNK_PARAMETERS, const Sizes sizes) {
  index_t row_index, term_index;
  if (!locate(&row_index, &term_index, sizes)) return;
  const index4 row = ROW_DIGITS(row_index), term = TERM_DIGITS(term_index);
  const index4 scaled = row * ROW_STEPS + term * TERM_STEPS + ORIGIN;
  const index4 position =
      (index4)(input_position(scaled.x, 1, SOURCE_EXTENTS.x), input_position(scaled.y, 1, SOURCE_EXTENTS.y),
               input_position(scaled.z, 1, SOURCE_EXTENTS.z), term.w);
  const index_t at = row.w * SOURCE_ROW_STRIDES.w + offset_of(position, SOURCE_TERM_STRIDES);
  chunk[chunk_offset + get_global_id(0)] =
      all(position >= (index4)0) ? input_value(source[source_offset + at]) : INPUT_GAP;
}
