// A piece is one phase of one call, with every size as data. Within a group of the convolution, it is the plain sum
//
//   result[row, column] = sum over terms of source[row, term] * factor[term, column]
//
// Rows and terms have four digits each, and every offset is a sum of digits times strides, in elements and modulo 2^32.
// So is the source's position, with a field of bits for each axis that has padding.
//
// @param PIECE_BYTES  the size of the host's Piece, which has the same members

#include "common/epilogue_as_data.cl"

// The extents of an index's digits, fastest first, and (2^32 - 1) / extent.
typedef struct {
  uint4 extents, reciprocals;
} Radix;

// How work-items share the copies of one operand's tile. Neighbours lie `across` it, and each walks down the other way.
typedef struct {
  int vector_bits;               // a copy moves 2^vector_bits terms
  int across_is_terms;           // and not rows or columns
  int across_bits;               // 2^across_bits work-items lie across
  int across_bytes, walk_bytes;  // from one copy to the next in local memory
} Staging;

// An operand's tile is staged in lines of terms, with no padding, which would slow the copies. Instead the vectors of a
// line trade places, so that those of eight lines meet all banks.
typedef struct {
  int line_bytes, swizzle_shift, swizzle_mask;
} Layout;

// Steps of eight lines can be added to the result, and steps within a line can be applied with ^.
INLINE int swizzled(Layout layout, int byte) { return byte ^ (byte >> layout.swizzle_shift & layout.swizzle_mask); }

enum { SOURCE, FACTOR, RESULT, RESIDUAL, BIAS, SCALES, SLOPES, NEXT_FACTOR, TENSORS };

typedef struct {
  Radix tile_radix;  // split, tile along columns, tile along rows, band
  Radix row_radix, term_radix;
  uint4 row_positions, row_sources, row_results, row_residuals;
  uint4 term_positions, term_sources, term_factors;
  uint4 row_origin;        // position, source, result and residual of row 0 and term 0
  ulong tensors[TENSORS];  // a buffer's index times 2^56, plus the bytes before the tensor
  uint factor_origin, last_position, guard_bits;

  // A channel of the result is group * columns + column. A tile stays within a band of them.
  uint rows, terms, columns, columns_reciprocal, band_channels;
  uint source_group_stride, factor_group_stride, factor_column_stride, result_column_stride, residual_column_stride;

  // Tiles are counted through the chain. The constants are the factor and what the epilogue has for each channel.
  uint first_tile, tiles;
  uint awaited_tiles, tiles_before_constants;
  uint next_factor_lines;  // which the tiles fetch ahead between them

  int is_direct;
  int tile_m, tile_n, tile_k, split_terms;
  Layout layout;
  int sums_pitch;
  int m_bits, n_bits, shares;  // 2^m_bits x 2^n_bits waves cover the tile, and `shares` such sets share its terms
  Staging source_staging, factor_staging;
  int quads_go_down, quad_bits;  // see Quads
  int source_has_quads, result_has_quads;
  Epilogue epilogue;
} Piece;

typedef char PieceHasTheHostsSize[sizeof(Piece) == PIECE_BYTES ? 1 : -1];

// Removes and returns the fastest digit, without a division. The first guess is short by 1 at most.
INLINE uint take_digit_by(uint* index, uint extent, uint reciprocal) {
  const uint guess = mul_hi(*index, reciprocal), left = *index - guess * extent;
  *index = left < extent ? guess : guess + 1;
  return left < extent ? left : left - extent;
}

INLINE uint4 digits_by(uint index, Radix radix) {
  uint4 digits;
  digits.x = take_digit_by(&index, radix.extents.x, radix.reciprocals.x);
  digits.y = take_digit_by(&index, radix.extents.y, radix.reciprocals.y);
  digits.z = take_digit_by(&index, radix.extents.z, radix.reciprocals.z);
  digits.w = index;
  return digits;
}

INLINE uint weigh(uint4 digits, uint4 strides) {
  return digits.x * strides.x + digits.y * strides.y + digits.z * strides.z + digits.w * strides.w;
}
