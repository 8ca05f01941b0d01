// The source of a shift with stride 1 as it lies, unshifted. Its pixels are the GEMM's, so a shift moves by dh * width
// + dw of them, and a tile that is widened by HALO_PIXELS on both sides holds all that can move into it.
//
// @param HALO_PIXELS  pixels that a staged tile is widened by, on each side

#include "igemm/view.cl"

#define HALO_M_BEFORE (TAPS_ARE_ROWS ? 0 : HALO_PIXELS)
#define HALO_K_BEFORE (TAPS_ARE_ROWS ? HALO_PIXELS : 0)

INLINE index_t halo_mn_count(View view) { return view.rows.count; }

INLINE Part halo_mn_part(View view, index_t row, const Sizes sizes) {
  row = max(row, (index_t)0);
  const Part part = {.offset = SOURCE_ROWS_ARE_EVEN ? row * SOURCE_ROW_SPACING
                                                    : offset_of(row_digits(view, row), SOURCE_ROW_STRIDES)};
  return part;
}

INLINE Part halo_k_part(View view, index_t first, int k, const Sizes sizes) {
  const index_t term = first + k;
  const Part part = {.offset = SOURCE_TERMS_ARE_EVEN ? term * SOURCE_TERM_SPACING
                                                     : offset_of(term_digits(view, first, k), SOURCE_TERM_STRIDES),
                     .guard = TAPS_ARE_ROWS && term < 0};
  return part;
}

INLINE bool halo_exists(Part mn, Part k, const Sizes sizes) { return !k.guard; }
INLINE index_t halo_offset(Part mn, Part k) { return joint_offset(mn, k); }
