// im2col: chunk[row, term] = the source element that the term reads for the row, or 0 in the padding.

KERNEL unfold_source(CHUNK_PARAMETERS, const Sizes sizes) {
  index_t row_index, term_index;
  if (!locate(&row_index, &term_index, sizes)) return;
  const index4 row = ROW_DIGITS(row_index), term = TERM_DIGITS(term_index);
  index4 position = row * ROW_STEPS + term * TERM_STEPS + ORIGIN;
  position.w = term.w;
  const bool inside = all(position >= (index4)0) && all(position < SOURCE_EXTENTS);
  chunk[chunk_offset + get_global_id(0)] =
      inside ? source[source_offset + row.w * SOURCE_ROW_STRIDES.w + offset_of(position, SOURCE_TERM_STRIDES)] : 0.0f;
}
