#include "algorithms/common/quantised.hpp"

namespace clconv::core {

void describe_quantised(const Conv& conv, KernelBuilder& kernel) {
  kernel.define("IS_QUANTISED", is_quantised(conv));
  kernel.define("HAS_ZERO_POINTS", conv.zero_points.is_present());
  if (!is_quantised(conv)) return;
  const ZeroPoints& zeros = conv.zero_points;
  kernel.define("SOURCE_IS_UNSIGNED", has_unsigned_source(conv));
  kernel.define("FACTOR_IS_UNSIGNED", has_unsigned_factor(conv));
  kernel.define("HAS_SOURCE_ZERO", zeros.source);
  kernel.define("HAS_FACTOR_ZERO", zeros.factor != FilterZero::none);
  kernel.define("FACTOR_ZERO_STEP", zeros.factor == FilterZero::channel);
  if (zeros.source) kernel.argument(BufferArgument{Role::x_zero, conv.operand_type()});
  if (zeros.factor != FilterZero::none) kernel.argument(BufferArgument{Role::w_zero, conv.w.type});
}

int64_t exact_float_terms(const Conv& conv) {
  constexpr int64_t kLargestExact = 1 << 24;
  const auto largest = [](bool has_zero) { return has_zero ? 255 : 128; };
  return kLargestExact / largest(has_source_zero(conv)) / largest(has_factor_zero(conv));
}

Obstacle inexactness(int64_t terms, int64_t exact_terms) {
  if (terms <= exact_terms) return {};
  return concat("would sum ", terms, " products of bytes in a float, which is exact for ", exact_terms);
}

}  // namespace clconv::core
