// A padding mode in bwd-data, in one launch. A kernel's tiles also cover the padding, and each adds the gradient of the
// padding that it holds to the elements that were repeated there. So both must lie in one tile.
#pragma once

#include <array>
#include <optional>

#include "codegen/kernel_builder.hpp"
#include "problem/conv.hpp"

namespace clconv::core {

struct PadFoldAxis {
  PadMode mode = PadMode::zeros;
  int64_t leading = 0, extent = 1, trailing = 0;

  /// Whether tiles of `side` rows can fold. Their rows lie `period` apart, and begin `start` before the image.
  bool fits(int64_t side, int64_t period, int64_t start) const;

  /// The least multiple of `alignment` that fits as the start of tiles with no gaps.
  std::optional<int64_t> start_for(int64_t side, int64_t alignment) const;

  /// The share of so many tiles that meet no padding.
  double inner_share(int64_t tiles) const;
};

struct PadFold {
  std::array<PadFoldAxis, 3> axes;  // depth, height, width
  Tensor image;

  bool is_present() const { return axes[0].mode != PadMode::zeros; }
};

/// It is absent from any other problem than bwd-data with a padding mode. Refuses one that no tile can fold.
PadFold pad_fold_of(const Conv& conv);

/// Sets FOLDS_PADDING, and the parameters of common/pad_fold.cl.
void describe(const PadFold& fold, KernelBuilder& kernel);

}  // namespace clconv::core
