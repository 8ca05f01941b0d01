#include "algorithms/common/shift.hpp"

namespace clconv::core {

void describe_shifts(const Conv& conv, KernelBuilder& kernel) {
  kernel.argument(BufferArgument{Role::shifts, Type::i32});
  kernel.define("REACH", {Value{conv.width().window / 2}, Value{conv.height().window / 2}, Value{0}, Value{0}});
  kernel.define("IMAGE_EXTENTS", {size_of(conv.x.dims[kWidth]), size_of(conv.x.dims[kHeight]), Value{1}, Value{1}});
  kernel.define("SHIFTED_CHANNELS", conv.c);
  kernel.define("KEEPS_EDGE", conv.edge == Edge::keep);
}

void describe_any_shifts(const Conv& conv, KernelBuilder& kernel) {
  kernel.define("IS_SHIFTED", is_shifted(conv));
  if (is_shifted(conv)) describe_shifts(conv, kernel);
}

}  // namespace clconv::core
