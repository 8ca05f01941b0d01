#include "algorithms/common/input.hpp"

#include <algorithm>

#include "algorithms/common/conv_kernel.hpp"
#include "base/arithmetic.hpp"
#include "base/text.hpp"
#include "problem/fields.hpp"

namespace clconv::core {
namespace {

constexpr double kAffineInstructions = 1.5;  // with its share of the reads of a scale and a shift
constexpr double kConversionInstructions = 2;

/// An exponential or a reciprocal counts as several, since the units for them are fewer.
double instructions_of(Activation act) {
  switch (act) {
    case Activation::none: return 0;
    case Activation::relu: return 2;
    case Activation::relu6:
    case Activation::leaky_relu:
    case Activation::prelu:
    case Activation::clip: return 3;
    case Activation::hardsigmoid:
    case Activation::hardswish: return 6;
    case Activation::silu: return 16;
    case Activation::sigmoid:
    case Activation::gelu_tanh:
    case Activation::tanh: return 22;
    case Activation::gelu:
    case Activation::elu: return 28;
    case Activation::softplus:
    case Activation::mish: break;
  }
  return 45;
}

}  // namespace

Conv with_padding_as_image(const Conv& conv) {
  Conv wider = conv;
  wider.pad_mode = PadMode::zeros;
  for (size_t index = 0; conv.pad_mode != PadMode::zeros && index < wider.axes.size(); ++index) {
    Axis& axis = wider.axes[index];
    const int64_t leading = std::max<int64_t>(axis.pad, 0) / axis.upsample;
    const int64_t trailing = ceil_div(std::max<int64_t>(axis.pad_end, 0), axis.upsample);
    axis.in += leading + trailing;
    axis.pad -= leading * axis.upsample;
    axis.pad_end -= trailing * axis.upsample;
    wider.x.dims[kDepth + index].size = axis.in;
  }
  return wider;
}

void describe_pad_mode(PadMode mode, KernelBuilder& kernel) {
  kernel.define("HAS_PAD_MODE", mode != PadMode::zeros);
  kernel.define("PAD_MODE", concat("pad_", name_of(mode)));
}

void describe_repeats(const Conv& conv, KernelBuilder& kernel) {
  describe_pad_mode(conv.pad_mode, kernel);
  kernel.define("NEAREST", digits_of({conv.depth().nearest, conv.height().nearest, conv.width().nearest}, 1));
}

void add_prologue(const Conv& conv, KernelBuilder& kernel) {
  const auto& [affine, act, of_y] = conv.prologue;
  const int64_t channels = of_y ? conv.k : conv.c;
  kernel.define("HAS_PROLOGUE", conv.prologue.is_present());
  kernel.define("HAS_IN_AFFINE", affine);
  if (!conv.prologue.is_present()) return;
  kernel.define("IN_CHANNELS", channels);
  // The caller's tensors all have the same alignment.
  const Tensor& input = of_y ? conv.y : conv.x;
  kernel.define("AFFINES_ARE_QUADS", affine && channels % 4 == 0 && input.role != Role::workspace && input.align >= 16);
  kernel.define("HAS_IN_ACTIVATION", act.kind != Activation::none);
  kernel.define("IN_ACTIVATION(v)", concat(act.kind == Activation::silu ? "quick_" : "", call_of(act)));
  const bool is_relu = act.kind == Activation::relu;
  kernel.define("PAIR_TYPE", concat(is_relu ? "\".relu." : "\".", name_of(input.type), '"'));
  kernel.define("PAIR_HAS_RELU", is_relu);
  if (!affine) return;
  kernel.cover(product(conv.n, channels));
  for (const Role role : {Role::in_scales, Role::in_shifts}) kernel.argument(BufferArgument{role, Type::f32});
}

double prologue_instructions(const Conv& conv) {
  if (!conv.prologue.is_present()) return 0;
  return (conv.prologue.affine ? kAffineInstructions : 0) + instructions_of(conv.prologue.act.kind) +
         (conv.operand_type() == Type::f32 ? 0 : kConversionInstructions);
}

}  // namespace clconv::core
