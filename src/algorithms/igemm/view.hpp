// How the implicit GEMM walks a problem's tensors: the order of its digits, and the vectors that this allows.
#pragma once

#include <optional>

#include "algorithms/common/correlation.hpp"

namespace clconv::core::igemm {

/// A tensor is read or written in vectors that run along k (for the result, along n) or along its other side.
struct Access {
  bool along_k = false;
  int vector = 1;       // elements that are neighbours, aligned, and in or out of the padding together
  int64_t spacing = 1;  // the elements between neighbouring vectors' starts, over `vector`; 1 if they touch
  // Set if the offset of a term, or of a row, is just its index times this.
  std::optional<Value> term_spacing{}, row_spacing{};
  bool along_channel_digit = false;  // and not along a spatial one, as far as the vector's first two elements go
};

/// A shift convolution moves what it reads of x, or what it writes of x's gradient.
enum class Shifted { nothing, source, result };

struct View {
  Correlation sum;
  bool rows_channel_first = false, terms_channel_first = false;
  bool guards_by_mask = false;
  bool repeats = false;  // the source's elements in its padding
  Access source, factor, result;
  Shifted shifted = Shifted::nothing;
  bool keeps_edge = false;
  std::array<int64_t, 3> window = {1, 1, 1};
  int halo = 0;  // if not 0, `source` is read unshifted, with this many more pixels on both sides of a tile
};

View view_of(const Conv& conv);

/// The same for a shifted source that is staged with a halo. Refuses any other.
View halo_view_of(const Conv& conv);

/// Whether the terms of each stage differ only in their channel, so that all work-items share the rest of their digits.
bool stage_is_of_channels(const View& view, int tile_k);

/// Sets the parameters of igemm/view.cl, and adds the source, the factor, the shifts and the prologue as arguments.
void describe(const Conv& conv, const View& view, KernelBuilder& kernel);

}  // namespace clconv::core::igemm
