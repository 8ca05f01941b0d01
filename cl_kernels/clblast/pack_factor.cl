// Copies the factor to chunk[term, column], where its strides make no matrix.

#include "clblast/chunk.cl"

KERNEL pack_factor(CHUNK_PARAMETERS, const Sizes sizes) {
  index_t term, column;
  if (!locate(&term, &column, sizes)) return;
  chunk[chunk_offset + get_global_id(0)] =
      factor[factor_offset + offset_of(TERM_DIGITS(term), FACTOR_STRIDES) + column * FACTOR_COLUMN_STRIDE];
}
