// How the implicit GEMM walks a problem's tensors: the order of its digits, and the vectors that this allows.
#pragma once

#include <optional>

#include "algorithms/common/correlation.hpp"

namespace clconv::core::igemm {

/// A tensor is read or written in vectors that run along its terms (for the result, its columns) or its other side.
struct Access {
  bool along_terms = false;
  int vector = 1;       // elements that are neighbours, aligned, and in or out of the padding together
  int64_t spacing = 1;  // the elements between neighbouring vectors' starts, over `vector`; 1 if they touch
  // Set if the offset of a term, or of a row, is just its index times this.
  std::optional<Value> term_spacing{}, row_spacing{};
};

struct View {
  Correlation sum;
  bool rows_channel_first = false, terms_channel_first = false;
  bool guards_by_mask = false;
  Access source, factor, result;
};

View view_of(const Conv& conv);

/// Adds the view's defines and files, and the source and the factor as arguments.
void describe(const View& view, KernelBuilder& kernel);

}  // namespace clconv::core::igemm
