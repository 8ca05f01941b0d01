#include "algorithms/expand/steps.hpp"

#include <algorithm>
#include <utility>

#include "algorithms/common/conv_kernel.hpp"
#include "algorithms/common/features.hpp"
#include "algorithms/common/input.hpp"
#include "algorithms/common/refusal.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::expand {
namespace {

constexpr double kRepeatInstructions = 40;  // to find the next position that has an element, and to read it
constexpr double kTapInstructions = 10, kShuffleInstructions = 15;

/// `rest` is `conv` but for the sizes of one tensor, whose place a copy then takes.
Expansion redirect(const Conv& conv, Conv rest, Tensor Conv::* member, Recipe& recipe) {
  const Gather gather = trade_for_copy(conv, rest, member, (conv.*member).order(), recipe);
  return {rest, gather};
}

/// The mode that pads the elements as the problem's pads their repeats.
PadMode mode_before_repeating(const Conv& conv) {
  if (conv.pad_mode != PadMode::reflect) return conv.pad_mode;
  for (const Axis& axis : conv.axes) {
    require(std::max(axis.pad, axis.pad_end) < axis.nearest,
            "merges taps only where a reflection stays within one element");
  }
  return PadMode::replicate;
}

}  // namespace

Expansion merge_filter(const Conv& conv, Recipe& recipe) {
  require(features_of(conv).has(Feature::nearest), "merges taps only for nearest");
  const bool to_merged = conv.pass != Pass::bwd_weights;
  require(!to_merged || (conv.math != Math::strict && !is_integer(conv.w.type) && conv.result().type == conv.w.type),
          "rounds the merged taps, so it takes only a floating result of the filter's type, and no math=strict");

  Conv rest = conv;
  rest.pad_mode = mode_before_repeating(conv);
  AxisValues spacings = {1, 1, 1}, repeats{};
  for (size_t index = 0; index < rest.axes.size(); ++index) {
    Axis& axis = rest.axes[index];
    repeats[index] = axis.nearest;
    if (axis.nearest == 1) continue;
    require(axis.dilation <= axis.nearest, "merges no taps that lie further apart than an element's repeats");
    spacings[index] = axis.dilation;
    axis.filter = axis.reach() + axis.nearest - 1;
    axis.pad += axis.nearest - 1;
    axis.upsample = std::exchange(axis.nearest, 1);
    axis.dilation = 1;
    rest.w.dims[kDepth + index].size = axis.filter;
  }

  Expansion expansion = redirect(conv, rest, &Conv::w, recipe);
  expansion.gather.instructions = kTapInstructions * product(repeats[0], repeats[1], repeats[2]);
  expansion.gather.describe_map = [=](KernelBuilder& kernel) {
    kernel.define("MAP", "expand/map_taps.cl");
    kernel.define("TO_MERGED", to_merged);
    kernel.define("TAPS", digits_of(conv.w, kChannel, size_of));
    kernel.define("SPACINGS", digits_of(spacings, 1));
    kernel.define("REPEATS", digits_of(repeats, 1));
  };
  return expansion;
}

Expansion copy_input(const Conv& conv, Recipe& recipe) {
  const bool repeats = conv.pad_mode != PadMode::zeros || features_of(conv).has(Feature::nearest);
  require(repeats || conv.prologue.is_present(), "copies the input only for pad_mode, nearest, in_affine or in_act");

  Conv rest = conv;
  rest.prologue = {};
  for (size_t index = 0; repeats && index < rest.axes.size(); ++index) {
    Axis& axis = rest.axes[index];
    rest.x.dims[kDepth + index].size = axis.in *= std::exchange(axis.nearest, 1);
  }
  rest = with_padding_as_image(rest);
  AxisValues leading{};
  for (size_t index = 0; index < leading.size(); ++index)
    leading[index] = (conv.axes[index].pad - rest.axes[index].pad) / conv.axes[index].upsample;

  Tensor Conv::* input = conv.prologue.of_y ? &Conv::y : &Conv::x;
  Expansion expansion = redirect(conv, rest, input, recipe);
  const bool to_copy = !expansion.gather.is_of_result;
  expansion.gather.has_prologue = conv.prologue.is_present();
  if (!to_copy)
    expansion.gather.instructions =
        kRepeatInstructions * (conv.rank + ratio(rest.x.elements(), std::max<int64_t>(conv.x.elements(), 1)));
  expansion.gather.describe_map = [=](KernelBuilder& kernel) {
    kernel.define("MAP", "expand/map_input.cl");
    kernel.define("TO_COPY", to_copy);
    kernel.define("INPUT_EXTENTS", digits_of(conv.*input, kChannel, size_of));
    kernel.define("COPY_EXTENTS", digits_of(rest.*input, kChannel, size_of));
    kernel.define("LEADING", digits_of(leading, 0));
    describe_repeats(conv, kernel);
  };
  return expansion;
}

Expansion copy_output(const Conv& conv, Recipe& recipe) {
  require(conv.pixel_shuffle > 1, "copies the output only for pixel_shuffle");
  Conv rest = conv;
  rest.pixel_shuffle = 1;
  rest.y.dims[kChannel].size = conv.k;
  rest.y.dims[kHeight].size = conv.height().out;
  rest.y.dims[kWidth].size = conv.width().out;

  Expansion expansion = redirect(conv, rest, &Conv::y, recipe);
  expansion.gather.keeps_channels = false;
  expansion.gather.instructions = kShuffleInstructions;
  if (!expansion.gather.is_of_result) expansion.gather.stretch = 1;
  expansion.gather.describe_map = [to_copy = !expansion.gather.is_of_result,
                                   side = conv.pixel_shuffle](KernelBuilder& kernel) {
    kernel.define("MAP", "expand/map_shuffle.cl");
    kernel.define("TO_COPY", to_copy);
    kernel.define("SHUFFLE", side);
  };
  return expansion;
}

}  // namespace clconv::core::expand
