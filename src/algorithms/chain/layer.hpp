// A call as the plain sums that a chain takes: one for each phase, with its digits in the order that reads best.
#pragma once

#include <vector>

#include "algorithms/chain/piece.hpp"
#include "algorithms/common/correlation.hpp"
#include "algorithms/common/cost_model.hpp"

namespace clconv::core::chain {

inline constexpr int kQuad = 4;

/// How an operand lies in memory.
struct Access {
  bool has_vectors = false;     // its terms come in aligned runs of kVectorBytes
  bool terms_are_near = false;  // its terms lie closer together than its rows or columns
};

struct Layer {
  std::vector<Piece> phases;  // with their geometry and epilogue, and no tiling yet
  std::array<Role, Piece::kNextFactor> roles{};
  int tensors = 0;  // that it has, of those
  int64_t groups = 1, columns = 1;
  int64_t rows = 0, terms = 0;  // of the largest phase
  int operand_bytes = 4, result_bytes = 4;
  int64_t filter_bytes = 0;  // 0 unless the factor is the filter, and its elements lie close together
  double memory_bytes = 0;

  Access source, factor;
  bool source_has_quads = false;  // four neighbouring groups are an aligned vector
  bool result_has_quads = false;  // and so are four neighbouring columns of the result and the residual
  bool result_goes_down = false;  // its rows lie closer together than its columns
};

/// Refuses a problem that a chain cannot take.
Layer layer_of(const Conv& conv);

}  // namespace clconv::core::chain
