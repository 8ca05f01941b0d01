#include "algorithms/igemm/column_sums.hpp"

#include <algorithm>

#include "algorithms/common/quantised.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::igemm {
namespace {

constexpr int kGroupSize = 64;

/// Returns the byte of the prepared filter at which the sums start.
int64_t prepare_column_sums(const Conv& conv, const Correlation& sum, const DeviceInfo& device, Recipe& recipe) {
  const int64_t columns = sum.groups * sum.columns();
  Tensor copy = conv.w;
  copy.role = Role::prepared_w;
  Tensor sums{.type = Type::i32, .dims = {}, .role = Role::prepared_w, .align = kWorkspaceAlignment};
  sums.dims[kChannel] = {columns, 1};
  sums.byte_offset = round_up(conv.w.byte_offset + conv.w.bytes(), kWorkspaceAlignment);

  KernelBuilder kernel = start_kernel("sum_filter", "igemm/sum_filter.cl", conv, device);
  kernel.vary_all();
  kernel.define("FILTER_IS_UNSIGNED", has_unsigned_factor(conv));
  kernel.define("GROUP_COLUMNS", sum.columns());
  kernel.define("GROUP_STRIDE", sum.factor.group_stride);
  kernel.define("COLUMN_STRIDE", stride_of(sum.factor.dims[kOuter]));
  kernel.define("FILTER_EXTENTS", digits_of(sum.factor, kChannel, size_of));
  kernel.define("FILTER_STRIDES", digits_of(sum.factor, kChannel, stride_of));
  add_buffer(conv.w, kernel);
  add_buffer(copy, kernel);
  add_buffer(sums, kernel);
  kernel.launch(recipe, columns, std::min(kGroupSize, device.max_group_size));
  recipe.prepare_with_last_launch(sums.byte_offset + sums.bytes());
  return sums.byte_offset;
}

}  // namespace

bool can_prepare_column_sums(const Conv& conv, const Correlation& sum) {
  return conv.constant_w && std::ranges::all_of(sum.axes, [](const auto& axis) { return axis.divisor == 1; });
}

void describe_column_sums(const Conv& conv, const Correlation& sum, const GroupLayout& layout, const DeviceInfo& device,
                          KernelBuilder& kernel, Recipe& recipe) {
  kernel.define("HAS_COLUMN_SUMS", layout.b.lines.is_summed_ahead);
  if (!layout.b.lines.is_summed_ahead) return;
  kernel.define("COLUMN_SUMS_AT", prepare_column_sums(conv, sum, device, recipe) - conv.w.byte_offset);
}

}  // namespace clconv::core::igemm
