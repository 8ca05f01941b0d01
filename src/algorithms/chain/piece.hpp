// What the kernel reads of one phase of a call. cl_kernels/chain/piece.cl has the same members, and explains them.
#pragma once

#include <array>
#include <cstdint>

namespace clconv::core::chain {

using Words4 = std::array<uint32_t, 4>;

struct Radix {
  Words4 extents, reciprocals;
};

struct Staging {
  int32_t vector_bits, across_is_terms, across_bits, across_bytes, walk_bytes;
};

struct Layout {
  int32_t line_bytes, swizzle_shift, swizzle_mask;
};

struct EpilogueData {
  enum Bias : int32_t { kNoBias, kF32Bias, kOperandBias };

  float alpha, beta, slope, upper_end;
  int32_t has_scales, bias, residual, activation;
};

struct alignas(16) Piece {
  enum Slot : uint8_t { kSource, kFactor, kResult, kResidual, kBias, kScales, kSlopes, kNextFactor, kSlots };

  Radix tile_radix, row_radix, term_radix;
  Words4 row_positions, row_sources, row_results, row_residuals;
  Words4 term_positions, term_sources, term_factors;
  Words4 row_origin;
  std::array<uint64_t, kSlots> tensors;
  uint32_t factor_origin, last_position, guard_bits;

  uint32_t rows, terms, columns, columns_reciprocal, band_channels;
  uint32_t source_group_stride, factor_group_stride, factor_column_stride, result_column_stride, residual_column_stride;

  uint32_t first_tile, tiles;
  uint32_t awaited_tiles, tiles_before_constants;
  uint32_t next_factor_lines;

  int32_t is_direct;
  int32_t tile_m, tile_n, tile_k, split_terms;
  Layout layout;
  int32_t sums_pitch;
  int32_t m_bits, n_bits, shares;
  Staging source_staging, factor_staging;
  int32_t quads_go_down, quad_bits;
  int32_t source_has_quads, result_has_quads;
  EpilogueData epilogue;
};

constexpr uint32_t reciprocal_of(uint32_t extent) { return UINT32_MAX / extent; }

constexpr Radix radix_of(const Words4& extents) {
  return {extents,
          {reciprocal_of(extents[0]), reciprocal_of(extents[1]), reciprocal_of(extents[2]), reciprocal_of(extents[3])}};
}

}  // namespace clconv::core::chain
