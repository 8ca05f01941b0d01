#include "algorithms/common/bias_gradient.hpp"

#include <algorithm>
#include <bit>

#include "algorithms/common/shuffle.hpp"
#include "algorithms/common/split_sum.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

/// The dimensions other than the channels, fastest first. Neighbours in memory become one, which saves divisions.
std::vector<Dim> pixel_dims(const Tensor& dy, bool may_merge) {
  std::vector<Dim> dims;
  const DimOrder order = dy.order();
  for (auto index = order.rbegin(); index != order.rend(); ++index) {
    if (*index == kChannel) continue;
    const Dim& dim = dy.dims[*index];
    if (may_merge && !dims.empty() && (dim.size == 1 || dim.stride == dims.back().size * dims.back().stride)) {
      dims.back().size *= dim.size;
    } else {
      dims.push_back(dim);
    }
  }
  return dims;
}

Output output_for(const BiasGradient& gradient, int64_t channels) {
  Tensor tensor{.type = gradient.type, .dims = {}, .role = Role::bias, .align = bytes_of(gradient.type)};
  tensor.dims[kChannel] = {channels, 1};
  Output output = plain_output(tensor);
  output.epilogue.blends = gradient.type != Type::i32;
  return output;
}

}  // namespace

void append_bias_gradient(const Conv& conv, const BiasGradient& gradient, const DeviceInfo& device, Recipe& recipe) {
  const Shuffle shuffle = dealt_shuffle_of(conv);
  const Tensor dy = gradient.of_x ? conv.x : unshuffled(conv.y, shuffle.side);
  const Dim& channels = dy.dims[kChannel];
  const int64_t pixels = dy.elements() / channels.size;
  const int group_size = static_cast<int>(std::bit_floor(static_cast<unsigned>(std::min(256, device.max_group_size))));
  const bool channels_touch = shuffle.run > 1 || (channels.stride == 1 && !channels.stride_varies);
  const int channel_lanes = channels_touch ? std::min(32, group_size) : 1;
  const int64_t channel_groups = ceil_div(channels.size, channel_lanes);

  const Output output = output_for(gradient, channels.size);
  int64_t splits = ceil_div(int64_t{8} * device.compute_units, channel_groups);
  if (!conv.dynamic) splits = std::min(splits, 1 + pixels * channel_lanes / (int64_t{32} * group_size));
  splits = std::min(splits, most_splits(conv, output.tensor, recipe.workspace_bytes));
  const SplitSum split_sum(conv, output, splits, recipe);

  const std::vector<Dim> dims = pixel_dims(dy, !conv.dynamic);
  Value4 extents{}, strides{};
  for (size_t i = 0; i < extents.size(); ++i) {
    extents[i] = {i < dims.size() ? dims[i].size : 1, true};
    strides[i] = {i < dims.size() ? dims[i].stride : 0, true};
  }

  KernelBuilder kernel = start_kernel("bias_gradient", "common/bias_gradient.cl", conv, device);
  kernel.define("CHANNEL_LANES", channel_lanes);
  kernel.define("MERGED_DIMS", dims.size() <= 2 ? 2 : 4);
  kernel.define("EXTENTS", extents);
  kernel.define("STRIDES", strides);
  kernel.size("PIXELS", pixels);
  kernel.size("CHANNELS", channels.size);
  kernel.size("CHANNEL_STRIDE", channels.stride);
  describe(shuffle, kernel);
  split_sum.describe({splits, true}, kernel);
  add_buffer(dy, kernel);
  add_output(split_sum.partials(), kernel);
  kernel.launch(recipe, channel_groups * splits, group_size);
  split_sum.finish(device, recipe);
}

}  // namespace clconv::core
