#include "algorithms/clblast/matrix_view.hpp"

#include <algorithm>

namespace clconv::core {

MatrixIndex MatrixIndex::over(const Tensor& shape, const Tensor& tensor, int channel_dim, bool channel_is_fastest) {
  const auto digit = [&](int dim) { return Dim{shape.dims[dim].size, tensor.dims[dim].stride}; };
  MatrixIndex index{{digit(kWidth), digit(kHeight), digit(kDepth), digit(channel_dim)}};
  if (channel_is_fastest) std::rotate(index.digits.begin(), index.digits.end() - 1, index.digits.end());
  return index;
}

int64_t MatrixIndex::size() const {
  int64_t count = 1;
  for (const Dim& digit : digits) count *= digit.size;
  return count;
}

int64_t MatrixIndex::offset_of(int64_t index) const {
  int64_t offset = 0;
  for (const Dim& digit : digits) {
    offset += index % digit.size * digit.stride;
    index /= digit.size;
  }
  return offset;
}

int64_t MatrixIndex::run() const {
  int64_t count = 1;
  for (const Dim& digit : digits) {
    if (digit.size > 1 && digit.stride != count * stride()) break;
    count *= digit.size;
  }
  return count;
}

std::optional<GemmMatrix> MatrixView::part(Piece outer_piece, Piece inner_piece) const {
  const int64_t offset = outer.offset_of(outer_piece.first) + inner.offset_of(inner_piece.first);
  for (const bool row_major : {true, false}) {
    const int64_t lines = row_major ? outer_piece.count : inner_piece.count;
    const int64_t length = row_major ? inner_piece.count : outer_piece.count;
    const int64_t step = (row_major ? inner : outer).stride();
    const int64_t pitch = lines > 1 ? (row_major ? outer : inner).stride() : length;
    if ((step == 1 || length == 1) && pitch >= length) {
      return GemmMatrix{tensor.role, tensor.byte_offset / bytes_of(Type::f32) + offset, pitch, row_major};
    }
  }
  return std::nullopt;
}

}  // namespace clconv::core
