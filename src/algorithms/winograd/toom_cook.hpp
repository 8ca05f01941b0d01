// The matrices of Winograd's minimal filtering along one axis. F(m, r) takes m + r - 1 products in place of m * r:
//
//   sum over i, j of tile[i] * filter[j] * window[i + j] = sum over points p of (A tile)[p] * (G filter)[p] * (B
//   window)[p]
//
// The identity is linear in each of the three, so the same matrices serve every pass: transform two of them, multiply,
// and apply the transposed matrix of the third.
#pragma once

#include <vector>

namespace clconv::core {

/// One row for each point.
using Matrix = std::vector<std::vector<double>>;

struct ToomCook {
  Matrix tile, filter, window;  // A, G and B

  /// How many times larger the rounding error of a sum over channels becomes, as a root mean square on random data.
  double error_growth() const;
};

ToomCook toom_cook(int tile, int filter);

}  // namespace clconv::core
