#include "algorithms/common/pad_fold.hpp"

#include <algorithm>

#include "algorithms/common/conv_kernel.hpp"
#include "algorithms/common/features.hpp"
#include "algorithms/common/refusal.hpp"
#include "base/arithmetic.hpp"
#include "base/text.hpp"
#include "problem/fields.hpp"

namespace clconv::core {
namespace {

constexpr int64_t kWidestFold = 64;  // its positions are added up plainly

}  // namespace

bool PadFoldAxis::fits(int64_t side, int64_t period, int64_t start) const {
  if (leading + trailing == 0) return true;
  const bool reflects = mode == PadMode::reflect, wraps = mode == PadMode::circular;
  const int64_t repeats_apart = reflects ? 2 : wraps ? extent : 1;
  const auto tile_of = [&](int64_t position) { return (position + start) / (period * side); };
  const auto depth_of = [&](int64_t pad) { return reflects ? pad : wraps ? extent - 1 : 0; };
  const int64_t last = extent - 1;
  return repeats_apart % period == 0 && (leading == 0 || tile_of(-leading) == tile_of(depth_of(leading))) &&
         (trailing == 0 || tile_of(last + trailing) == tile_of(last - depth_of(trailing)));
}

std::optional<int64_t> PadFoldAxis::start_for(int64_t side, int64_t alignment) const {
  const int64_t latest = std::min(side, leading + 2 * kWidestFold + 2 * alignment);
  for (int64_t start = round_up(leading, alignment); start < latest; start += alignment) {
    if (fits(side, 1, start)) return start;
  }
  return std::nullopt;
}

double PadFoldAxis::inner_share(int64_t tiles) const {
  return 1 - std::min(1.0, ratio(int{leading > 0} + int{trailing > 0}, std::max<int64_t>(tiles, 1)));
}

PadFold pad_fold_of(const Conv& conv) {
  PadFold fold{.axes = {}, .image = conv.x};
  if (!features_of(conv).has(Feature::padded_result)) return fold;
  require(!conv.dynamic, "takes no pad_mode in bwd-data with dynamic=1");
  for (size_t index = 0; index < fold.axes.size(); ++index) {
    const Axis& axis = conv.axes[index];
    require(axis.upsample == 1, "takes no pad_mode in bwd-data with upsampling");
    require(std::max(axis.pad, axis.pad_end) <= kWidestFold, "takes a pad_mode in bwd-data for a padding of at most ",
            kWidestFold);
    fold.axes[index] = {conv.pad_mode, std::max<int64_t>(axis.pad, 0), axis.in, std::max<int64_t>(axis.pad_end, 0)};
  }
  return fold;
}

void describe(const PadFold& fold, KernelBuilder& kernel) {
  kernel.define("FOLDS_PADDING", fold.is_present());
  if (!fold.is_present()) return;
  const auto& [depth, height, width] = fold.axes;
  kernel.define("FOLD_MODE", concat("pad_", name_of(depth.mode)));
  kernel.define("FOLD_LEADING", digits_of({depth.leading, height.leading, width.leading}, 0));
  kernel.define("FOLD_TRAILING", digits_of({depth.trailing, height.trailing, width.trailing}, 0));
  kernel.define("IMAGE_EXTENTS", digits_of(fold.image, kOuter, size_of));

  double farthest = product(fold.image.span());
  for (size_t index = 0; index < fold.axes.size(); ++index)
    farthest += product(2 * kWidestFold, fold.image.dims[kDepth + index].stride);
  kernel.cover(farthest);
}

}  // namespace clconv::core
