// Seeing a tensor as a matrix whose two indices each run over several of its dimensions.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "problem/tensor.hpp"
#include "recipe/recipe.hpp"

namespace clconv::core {

/// One index of the matrix, as digits from the fastest to the slowest.
struct MatrixIndex {
  std::array<Dim, 4> digits;

  /// The digits (w, h, d, channel), with the sizes of `shape` and the strides of `tensor`.
  static MatrixIndex over(const Tensor& shape, const Tensor& tensor, int channel_dim, bool channel_is_fastest);

  int64_t size() const;
  int64_t offset_of(int64_t index) const;

  /// The index moves in even steps of stride(), except at each multiple of run().
  int64_t stride() const { return size() > 1 ? offset_of(1) : 0; }
  int64_t run() const;
};

/// A stretch of an index.
struct Piece {
  int64_t first = 0, count = 0;
};

struct MatrixView {
  Tensor tensor;
  MatrixIndex outer, inner;

  /// Neither piece may cross the end of a run. Nothing if BLAS could not address that part.
  std::optional<GemmMatrix> part(Piece outer_piece, Piece inner_piece) const;
};

}  // namespace clconv::core
