// The view turns GEMM indices into addresses. Rows and terms have the digits (w, h, d, channel), and
//
//   source[row, term] is at position row * PHASE_ROW_STEPS + term * PHASE_TERM_STEPS + origin
//
// so an element's offset is the sum of a part from its line (a row or a column) and a part from its term. It exists
// where the guards of the two parts agree. In a shift convolution the window is the filter, and each channel has one
// tap of it.

typedef JOIN(u, JOIN(index_t, 4)) unsigned_index4;

typedef struct {
  index4 extents;
  unsigned_index4 reciprocals;
  index_t count;
} Radix;

// A Phase, made ready for taking indices apart.
typedef struct {
  index4 first_row, first_term, origin;
  Radix rows, terms;
  const global int* shifts;
} View;

typedef struct {
  index_t offset;
  Guard guard;
} Part;

INLINE Radix make_radix(index4 extents) {
  const Radix radix = {extents, ~(unsigned_index_t)0 / JOIN(as_u, JOIN(index_t, 4))(max(extents, (index4)1)),
                       extents.x * extents.y * extents.z * extents.w};
  return radix;
}

// take_digit, with a multiplication in place of the division. Its quotient is at most one short.
INLINE index_t next_digit(index_t* index, index_t extent, unsigned_index_t reciprocal, bool is_constant, bool is_last) {
  if (is_constant && !is_last) return take_digit(index, extent);
  index_t rest = is_last ? 0 : mul_hi((unsigned_index_t)*index, reciprocal), digit = *index - rest * extent;
  if (!is_last && digit >= extent) ++rest, digit -= extent;
  *index = rest;
  return digit;
}

INLINE index4 unravel(index_t index, Radix radix, index4 is_constant, bool channel_first) {
  index4 at = 0;
  if (channel_first) at.w = next_digit(&index, radix.extents.w, radix.reciprocals.w, is_constant.w, false);
  at.x = next_digit(&index, radix.extents.x, radix.reciprocals.x, is_constant.x, channel_first && RANK == 1);
  if (RANK > 1) {
    at.y = next_digit(&index, radix.extents.y, radix.reciprocals.y, is_constant.y, channel_first && RANK == 2);
  }
  if (RANK > 2) at.z = next_digit(&index, radix.extents.z, radix.reciprocals.z, is_constant.z, channel_first);
  if (!channel_first) at.w = index;
  return at;
}

INLINE index4 row_digits(View view, index_t row) { return unravel(row, view.rows, CONSTANT_ROWS, ROWS_CHANNEL_FIRST); }

INLINE index4 term_digits(View view, index_t term) {
  return unravel(term, view.terms, CONSTANT_TERMS, TERMS_CHANNEL_FIRST);
}

INLINE View open_view(index_t phase_index, const global int* shifts, const Sizes sizes) {
  const Phase phase = find_phase(phase_index, sizes);
  const View view = {phase.first_row,        phase.first_term,        phase.origin,
                     make_radix(phase.rows), make_radix(phase.terms), shifts};
  return view;
}

INLINE Part source_part(View view, index4 digits, index4 steps, index4 strides, bool is_tap, const Sizes sizes) {
  if (is_tap && SHIFTS_SOURCE) digits += REACH + shift_of(view.shifts, digits.w);
  const index4 position = is_tap ? digits * steps : digits * steps + view.origin;
  const Part part = {offset_of(position, strides), is_tap ? tap_guard(digits, sizes) : pixel_guard(position, sizes)};
  return part;
}

INLINE index_t source_line_count(View view) { return view.rows.count; }

INLINE Part source_line(View view, index_t row, const Sizes sizes) {
  Part part = source_part(view, row_digits(view, row), PHASE_ROW_STEPS, SOURCE_ROW_STRIDES, TAPS_ARE_ROWS, sizes);
  if (SOURCE_ROWS_ARE_EVEN) part.offset = row * SOURCE_ROW_SPACING;
  return part;
}

INLINE Part source_term(View view, index_t term, const Sizes sizes) {
  Part part = source_part(view, term_digits(view, term), PHASE_TERM_STEPS, SOURCE_TERM_STRIDES, !TAPS_ARE_ROWS, sizes);
  if (SOURCE_TERMS_ARE_EVEN) part.offset = term * SOURCE_TERM_SPACING;
  return part;
}

INLINE bool source_exists(Part line, Part term, const Sizes sizes) {
  return guards_agree(line.guard, term.guard, sizes);
}

INLINE index_t source_detour(Part line, Part term) { return guards_detour(line.guard, term.guard); }

INLINE index_t factor_line_count(View view) { return COLUMNS; }

INLINE Part factor_line(View view, index_t column, const Sizes sizes) {
  const Part part = {column * FACTOR_COLUMN_STRIDE, 0};
  return part;
}

INLINE Part factor_term(View view, index_t term, const Sizes sizes) {
  const index4 position = view.first_term + term_digits(view, term) * TERM_PERIODS;
  const Part part = {FACTOR_TERMS_ARE_EVEN ? term * FACTOR_TERM_SPACING : offset_of(position, FACTOR_STRIDES), 0};
  return part;
}

INLINE bool factor_exists(Part line, Part term, const Sizes sizes) { return true; }
INLINE index_t factor_detour(Part line, Part term) { return 0; }

INLINE index4 result_position(View view, index_t row) { return view.first_row + row_digits(view, row) * ROW_PERIODS; }
