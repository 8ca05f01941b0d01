#include "algorithms/common/output.hpp"

#include "algorithms/common/conv_kernel.hpp"
#include "algorithms/common/shuffle.hpp"

namespace clconv::core {
namespace {

void describe(const Epilogue& epilogue, KernelBuilder& kernel) {
  kernel.define("BLENDS", epilogue.blends);
  kernel.define("HAS_BIAS", epilogue.bias.has_value());
  if (epilogue.bias) kernel.define("BIAS_TYPE", file_of(*epilogue.bias));
  kernel.define("HAS_SCALES", epilogue.scales);
  kernel.define("HAS_RESIDUAL", epilogue.residual != Residual::none);
  kernel.define("RESIDUAL_IS_PRE", epilogue.residual == Residual::pre);
  kernel.define("RESIDUAL_IS_POST", epilogue.residual == Residual::post);
  kernel.define("HAS_RESULT_ZERO", epilogue.y_zero);
  kernel.define("HAS_ACTIVATION", epilogue.act.kind != Activation::none);
  kernel.define("ACTIVATION(v,s)", call_of(epilogue.act));
  kernel.define("HAS_SLOPES", epilogue.act.kind == Activation::prelu);
}

}  // namespace

Output unshuffled_output_of(const Conv& conv) {
  const int64_t side = conv.pass == Pass::fwd ? conv.pixel_shuffle : 1;
  return {unshuffled(conv.result(), side), unshuffled(conv.residual, side), conv.epilogue};
}

void add_output(const Output& output, KernelBuilder& kernel, int vector) {
  const Epilogue& epilogue = output.epilogue;
  describe(epilogue, kernel);
  kernel.define("RESULT_TYPE", file_of(output.tensor.type));
  kernel.define("RESULT_IS_EXACT", output.tensor.type == Type::i32);
  kernel.define("RESULT_VECTOR", vector);

  const auto add_optional = [&](bool present, Role role, Type type) {
    if (present) kernel.argument(BufferArgument{role, type});
  };
  add_buffer(output.tensor, kernel);
  if (epilogue.residual != Residual::none) {
    kernel.argument(BufferArgument{Role::residual, output.tensor.type, output.residual.byte_offset});
  }
  add_optional(epilogue.bias.has_value(), Role::bias, epilogue.bias.value_or(Type::f32));
  add_optional(epilogue.scales, Role::scales, Type::f32);
  add_optional(epilogue.act.kind == Activation::prelu, Role::slopes, Type::f32);
  add_optional(epilogue.y_zero, Role::y_zero, output.tensor.type);
  kernel.argument(Blend::alpha);
  kernel.argument(Blend::beta);
}

}  // namespace clconv::core
