// The view, which turns the GEMM's indices into addresses. A is the source and B the factor; m counts the rows, n the
// columns and k the terms of one phase. An element's offset is the sum of a part from its m or n and a part from its k.
//
// @param RANK                   spatial axes of the problem
// @param ROWS_CHANNEL_FIRST     whether a row's channel digit is its fastest, and not its slowest
// @param TERMS_CHANNEL_FIRST    whether a term's channel digit is its fastest, and not its slowest
// @param STAGE_IS_OF_CHANNELS   whether the terms of a stage differ only in their channel
// @param CONSTANT_ROWS          for each digit of a row, whether its extent is compiled in
// @param CONSTANT_TERMS         for each digit of a term, whether its extent is compiled in
// @param SOURCE_ROWS_ARE_EVEN   whether a row's offset in the source is its index times a spacing
// @param SOURCE_ROW_SPACING     from one row of the source to the next, if they are even
// @param SOURCE_TERMS_ARE_EVEN  whether a term's offset in the source is its index times a spacing
// @param SOURCE_TERM_SPACING    from one term of the source to the next, if they are even
// @param FACTOR_TERMS_ARE_EVEN  whether a term's offset in the factor is its index times a spacing
// @param FACTOR_TERM_SPACING    from one term of the factor to the next, if they are even
// @param GUARD                  igemm/guard_*.cl
// @param GUARD_DETOURS          whether guards also move an element
// @param IS_SHIFTED             whether it is a shift convolution
// @param SHIFTS_SOURCE          whether shifts move what is read
// @param HAS_HALO               whether a shifted source is staged with a halo

#include "common/pad_mode.cl"
#include "common/phase.cl"
#include "common/zeros.cl"
#include GUARD
#if IS_SHIFTED
#include "common/shift.cl"
#endif

typedef JOIN(u, JOIN(INDEX_TYPE, 4)) unsigned_index4;

typedef struct {
  index4 extents;
  unsigned_index4 reciprocals;
  index_t count;
} Radix;

// A Phase, made ready for taking indices apart.
typedef struct {
  index4 first_row, first_term, origin;
  Radix rows, terms;
#if IS_SHIFTED
  const global int* shifts;
#endif
} View;

typedef struct {
#ifdef COMPILER_IS_MESA  // Mesa 22.3 mixes up the elements of an array of structs that have padding inside
  Guard guard;
  index_t offset;
#else
  index_t offset;
  Guard guard;
#endif
} Part;

typedef struct {
  index_t row, column;  // a tile's first
  index_t group;
} Corner;

INLINE Radix make_radix(index4 extents) {
  const Radix radix = {extents, ~(unsigned_index_t)0 / JOIN(as_u, JOIN(INDEX_TYPE, 4))(max(extents, (index4)1)),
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

// Of the k-th term of the stage that starts at `first`. Where it can, it leaves a loop only what all work-items share.
INLINE index4 term_digits(View view, index_t first, int k) {
  index4 digits = unravel(STAGE_IS_OF_CHANNELS ? first : first + k, view.terms, CONSTANT_TERMS, TERMS_CHANNEL_FIRST);
  if (STAGE_IS_OF_CHANNELS) digits.w += k;
  return digits;
}

INLINE View open_view(index_t phase_index, const Sizes sizes) {
  const Phase phase = find_phase(phase_index, sizes);
  const View view = {phase.first_row, phase.first_term, phase.origin, make_radix(phase.rows), make_radix(phase.terms)};
  return view;
}

INLINE Part source_part(View view, index4 digits, index4 steps, index4 strides, bool is_tap, const Sizes sizes) {
#if SHIFTS_SOURCE
  // The window is the filter, and each channel has one tap of it.
  if (is_tap) digits += REACH + shift_of(view.shifts, digits.w);
#endif
  const index4 position = is_tap ? digits * steps : digits * steps + view.origin;
#if HAS_PAD_MODE
  const Part part = {.offset = offset_of(unguarded(position), strides),
                     .guard = is_tap ? tap_guard(digits, sizes) : pixel_guard(position, sizes)};
#else
  const Part part = {.offset = offset_of(position, strides),
                     .guard = is_tap ? tap_guard(digits, sizes) : pixel_guard(position, sizes)};
#endif
  return part;
}

// Adding without a sign keeps compilers from holding a 64-bit pointer for every mn.
INLINE unsigned_index_t joint_offset(Part mn, Part k) {
  return (unsigned_index_t)mn.offset + (unsigned_index_t)k.offset;
}

INLINE index_t a_mn_count(View view) { return view.rows.count; }

INLINE Part a_mn_part(View view, index_t row, const Sizes sizes) {
  Part part = source_part(view, row_digits(view, row), PHASE_ROW_STEPS, SOURCE_ROW_STRIDES, TAPS_ARE_ROWS, sizes);
  if (SOURCE_ROWS_ARE_EVEN) part.offset = row * SOURCE_ROW_SPACING;
  return part;
}

INLINE Part a_k_part(View view, index_t first, int k, const Sizes sizes) {
  const index4 digits = term_digits(view, first, k);
  Part part = source_part(view, digits, PHASE_TERM_STEPS, SOURCE_TERM_STRIDES, !TAPS_ARE_ROWS, sizes);
#if SHUFFLES_SOURCE
  part.offset += SHUFFLED_OFFSET(digits.w);
#endif
  if (SOURCE_TERMS_ARE_EVEN) part.offset = (first + k) * SOURCE_TERM_SPACING;
  return part;
}

INLINE bool a_exists(Part mn, Part k, const Sizes sizes) { return guards_agree(mn.guard, k.guard, sizes); }

INLINE index_t a_offset(Part mn, Part k) {
#if GUARD_DETOURS
  return joint_offset(mn, k) + guards_detour(mn.guard, k.guard);
#else
  return joint_offset(mn, k);
#endif
}

#if HAS_PAD_MODE
INLINE index_t a_padded_offset(Part mn, Part k, const Sizes sizes) {
  return joint_offset(mn, k) + guards_offset(mn.guard, k.guard, sizes);
}

INLINE index_t b_padded_offset(Part mn, Part k, const Sizes sizes) { return joint_offset(mn, k); }
#endif

INLINE index_t b_mn_count(View view) { return COLUMNS; }

INLINE Part b_mn_part(View view, index_t column, const Sizes sizes) {
  const Part part = {.offset = FACTOR_COLUMN(column)};
  return part;
}

INLINE Part b_k_part(View view, index_t first, int k, const Sizes sizes) {
  index4 term = view.first_term + term_digits(view, first, k) * TERM_PERIODS;
#if SHUFFLES_SOURCE
  term.w = filter_of(term.w);
#endif
  const Part part = {.offset =
                         FACTOR_TERMS_ARE_EVEN ? (first + k) * FACTOR_TERM_SPACING : offset_of(term, FACTOR_STRIDES)};
  return part;
}

INLINE bool b_exists(Part mn, Part k, const Sizes sizes) { return true; }
INLINE index_t b_offset(Part mn, Part k) { return joint_offset(mn, k); }

INLINE index4 result_position(View view, index_t row) { return view.first_row + row_digits(view, row) * ROW_PERIODS; }

// Sums past the end are never stored, so any line will do for them. But if all read the last, they would queue for it.
// So lines are reflected about the last, and then about the first. Multiples of a vector stay such.
INLINE index_t fold_back(index_t line, index_t last) {
  return min((index_t)abs(last - (index_t)abs(last - line)), last);
}
