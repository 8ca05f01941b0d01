#include "algorithms/cpu/prepared_filter.hpp"

#include "base/arithmetic.hpp"

namespace clconv::core::cpu {

Tensor prepared_filter(int64_t bytes, Role role) {
  Tensor tensor{.type = Type::f32, .dims = {}, .role = role, .align = kWorkspaceAlignment};
  tensor.dims[kChannel] = {bytes / bytes_of(Type::f32), 1};
  return tensor;
}

void prepare_filter(const Conv& conv, const Tile& tile, const DeviceInfo& device, Recipe& recipe) {
  const Correlation sum = correlation_of(conv);
  const int64_t lanes = tile.across_groups ? sum.groups : sum.columns();
  const int64_t panels = ceil_div(lanes, tile.width()) * (tile.across_groups ? sum.columns() : sum.groups);
  const int64_t panel_floats = conv.w.elements() / (sum.groups * sum.columns()) * tile.width();
  const Tensor prepared = prepared_filter(panels * panel_floats * bytes_of(Type::f32), Role::prepared_w);

  const Value group_stride = sum.factor.group_stride, column_stride = stride_of(sum.factor.dims[kOuter]);
  const auto period = [&](int axis) { return Value{sum.axes.at(axis).term_period()}; };
  KernelBuilder kernel = start_kernel("cpu_prepare", "cpu/prepare.cl", conv, device);
  kernel.vary_all();
  kernel.define("PANEL_LANES", tile.width());
  kernel.define("FILTER_LANES", lanes);
  kernel.define("LANE_STRIDE", tile.across_groups ? group_stride : column_stride);
  kernel.define("OTHER_STRIDE", tile.across_groups ? column_stride : group_stride);
  kernel.define("FILTER_EXTENTS", digits_of(sum.factor, kChannel, size_of));
  kernel.define("FILTER_STRIDES", digits_of(sum.factor, kChannel, stride_of));
  kernel.define("TAP_PERIODS", {period(2), period(1), period(0), Value{1}});
  add_buffer(conv.w, kernel);
  add_buffer(prepared, kernel);
  kernel.launch(recipe, panels, 1);
  recipe.prepare_with_last_launch(prepared.bytes());
}

}  // namespace clconv::core::cpu
