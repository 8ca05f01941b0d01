#include "algorithms/winograd/tiling.hpp"

#include <algorithm>

#include "algorithms/common/correlation.hpp"
#include "algorithms/common/input.hpp"
#include "algorithms/common/refusal.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

constexpr double kResultError = 1e-5;      // half the bound of f32
constexpr double kHalfResultError = 4e-5;  // which adds 2% to that of rounding to f16

Patches image_patches(const Tensor& tensor) {
  const auto& dims = tensor.dims;
  return {.axes = {}, .images = dims[kOuter].size, .channels = dims[kChannel].size, .depth = dims[kDepth].size};
}

/// The height (0) or the width (1), with the taps in the order of the positions that they read.
CorrelationAxis axis_of(const Conv& conv, int index) {
  const CorrelationAxis axis = sliding_axis(conv, 1 + index);
  return conv.pass == Pass::bwd_data ? axis.reversed() : axis;
}

}  // namespace

int64_t Tiling::most_terms() const {
  // On random data, a plain f32 sum of n terms has a relative error of kErrorPerRoot * sqrt(n).
  constexpr double kErrorPerRoot = 1.85e-8;
  constexpr int64_t kLongestSum = 1 << 14;
  constexpr int64_t kTransformTerms = 24;  // the transforms' own rounding equals that of so many more terms
  const double root = error_aimed_at / (kErrorPerRoot * error_growth);
  return std::min(static_cast<int64_t>(root * root) - kTransformTerms, kLongestSum);
}

void require_winograd_applies(const Conv& conv) {
  require_shuffle_only_in_fwd(conv);
  for (const Axis* axis : {&conv.height(), &conv.width()}) {
    require(axis->stride == 1 && axis->upsample == 1, "takes no stride or upsampling along height and width");
    require(axis->filter < kMostPoints, "takes filters of at most ", kMostPoints - 1, " along height and width");
  }
  require(conv.height().filter * conv.width().filter > 1, "saves nothing on a 1x1 filter");
}

int64_t tiles_along(const Conv& conv, int index, int outputs) {
  const CorrelationAxis axis = axis_of(conv, index);
  const int64_t period = outputs * axis.term_step;
  return axis.rows / period * axis.term_step + std::min(axis.rows % period, axis.term_step);
}

// bwd-data is the forward convolution of dy with the mirrored filter, so there x and y change places.
Tiling tiling_of(const Conv& conv, const TileShape& shape) {
  const bool mirrored = conv.pass == Pass::bwd_data;
  Tiling tiling{image_patches(conv.x),
                {true, {}, conv.group_c(), conv.k, conv.depth().filter},
                image_patches(unshuffled(conv.y, conv.pixel_shuffle))};
  tiling.x.pad_mode = conv.pad_mode;
  (mirrored ? tiling.y : tiling.x).change_instructions = prologue_instructions(conv);
  tiling.error_aimed_at = bytes_of(conv.result().type) == 2 ? kHalfResultError : kResultError;
  for (int index = 0; index < 2; ++index) {
    const CorrelationAxis axis = axis_of(conv, index);
    const int outputs = shape[index];
    require(outputs + axis.terms - 1 <= kMostPoints, "takes at most ", kMostPoints, " points along an axis");
    const ToomCook matrices = toom_cook(outputs, static_cast<int>(axis.terms));
    tiling.error_growth *= matrices.error_growth();

    const int64_t tiles = tiles_along(conv, index, outputs);
    (mirrored ? tiling.y : tiling.x).axes[index] = {matrices.window, tiles, outputs, axis.term_step, axis.origin};
    (mirrored ? tiling.x : tiling.y).axes[index] = {matrices.tile, tiles, outputs, axis.term_step, 0};
    tiling.w.axes[index] = {matrices.filter, 1, 0, mirrored ? -1 : 1, mirrored ? axis.terms - 1 : 0};
  }
  return tiling;
}

}  // namespace clconv::core
