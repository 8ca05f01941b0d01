#include "algorithms/winograd/transforms.hpp"

#include <algorithm>
#include <utility>

#include "algorithms/common/cost_model.hpp"
#include "base/arithmetic.hpp"
#include "base/text.hpp"

namespace clconv::core {
namespace {

int group_size_of(const DeviceInfo& device) { return std::min(64, device.max_group_size); }

const Dim& tile_dim(const Points& points) { return points.tensor.dims[points.patches.of_filter ? kChannel : kWidth]; }
const Dim& channel_dim(const Points& points) {
  return points.tensor.dims[points.patches.of_filter ? kOuter : kChannel];
}

/// The slices of a filter's points are copies to be added up, and do not hold further tiles.
int64_t tile_slices(const Points& points) { return points.patches.of_filter ? 1 : points.slices; }

int64_t patch_count(const Points& points) {
  return tile_slices(points) * tile_dim(points).size * points.patches.depth * points.patches.channels;
}

/// A C initialiser.
std::string text_of(const Matrix& matrix) {
  std::vector<std::string> rows;
  for (const auto& row : matrix) {
    std::vector<std::string> numbers;
    for (const double number : row) {
      const std::string text = real_text(static_cast<float>(number));
      numbers.push_back(text.find_first_of(".e") == std::string::npos ? text : text + 'f');
    }
    rows.push_back(concat('{', join(numbers, ", "), '}'));
  }
  return concat('{', join(rows, ", "), '}');
}

void define_strides(std::string_view prefix, Tensor tensor, const Patches& patches, KernelBuilder& kernel) {
  auto& dims = tensor.dims;
  if (patches.of_filter) std::swap(dims[kOuter], dims[kChannel]);
  kernel.define(concat(prefix, "_STRIDES"),
                {stride_of(dims[kWidth]), stride_of(dims[kHeight]), stride_of(dims[kDepth]), stride_of(dims[kOuter])});
  kernel.define(concat(prefix, "_CHANNEL_STRIDE"), stride_of(dims[kChannel]));
}

/// All that winograd/patches.cl needs.
void describe(const Tensor& tensor, const Points& points, int64_t first_tile, KernelBuilder& kernel) {
  const Patches& patches = points.patches;
  const bool varies = !patches.of_filter;
  for (int index = 0; index < 2; ++index) {
    const PatchAxis& axis = patches.axes[index];
    const char letter = "HW"[index];
    kernel.define(concat("PATCH_", letter), axis.elements());
    kernel.define(concat("POINTS_", letter), axis.points());
    kernel.define(concat("MATRIX_", letter), text_of(axis.matrix));
    kernel.define(concat("TILES_", letter), Value{axis.tiles, varies});
    kernel.define(concat("STEP_", letter), axis.step);
    kernel.define(concat("DILATION_", letter), axis.dilation);
    kernel.define(concat("ORIGIN_", letter), axis.origin);
    kernel.cover(product(tensor.span()) + product(kMostPoints, axis.dilation, tensor.dims[kHeight + index].stride));
  }
  kernel.define("CHANNELS", patches.channels);
  kernel.define("DEPTH", size_of(tensor.dims[kDepth]));
  kernel.define("HEIGHT", size_of(tensor.dims[kHeight]));
  kernel.define("WIDTH", size_of(tensor.dims[kWidth]));
  define_strides("TENSOR", tensor, patches, kernel);

  kernel.define("TILES", Value{patches.tiles(), varies});
  kernel.define("FIRST_TILE", Value{first_tile, varies});
  kernel.define("SLICES", Value{tile_slices(points), tile_slices(points) > 1});
  kernel.define("SLICE_TILES", size_of(tile_dim(points)));
  kernel.define("CHANNELS_ARE_FASTEST", points.channels_are_fastest);
  const Value channel = stride_of(channel_dim(points));
  const Value point = {channel.value * patches.channels, channel.varies};
  kernel.define("POINT_STRIDE", point);
  kernel.define("POINTS_STRIDES", {stride_of(tile_dim(points)), Value{point.value * patches.points(), point.varies},
                                   stride_of(points.tensor.dims[kDepth]), channel});
  kernel.include("winograd/patches.cl");
}

void launch(KernelBuilder& kernel, const Points& points, const DeviceInfo& device, Recipe& recipe) {
  kernel.launch(recipe, ceil_div(patch_count(points), group_size_of(device)), group_size_of(device));
}

}  // namespace

Points points_of(const Patches& patches, int64_t slices, int64_t slice_tiles, bool channels_are_fastest) {
  const Dim channels{slices * patches.points() * patches.channels};
  Tensor tensor{.dims = {}, .role = Role::workspace, .align = kWorkspaceAlignment};
  DimOrder order = channels_are_fastest ? kChannelsLast : kChannelsFirst;
  if (patches.of_filter) {
    tensor.dims = {channels, Dim{patches.images}, Dim{patches.depth}, Dim{}, Dim{}};
    order = channels_are_fastest ? DimOrder{kDepth, kHeight, kWidth, kChannel, kOuter} : kChannelsLast;
  } else {
    tensor.dims = {Dim{}, channels, Dim{.size = patches.depth, .size_varies = patches.depth > 1}, Dim{},
                   Dim{.size = slice_tiles, .size_varies = true}};
  }
  return {patches, slices, channels_are_fastest, tensor.packed(order)};
}

void append_to_points(const Conv& conv, const DeviceInfo& device, const Tensor& operand, const Points& points,
                      int64_t first_tile, Recipe& recipe) {
  KernelBuilder kernel("winograd_to_points", conv);
  kernel.size("PATCHES", patch_count(points));
  describe(operand, points, first_tile, kernel);
  kernel.buffer(operand);
  kernel.buffer(points.tensor);
  kernel.include("winograd/to_points.cl");
  launch(kernel, points, device, recipe);
}

void append_from_points(const Conv& conv, const DeviceInfo& device, const Points& points, int64_t first_tile,
                        const Output& output, Recipe& recipe) {
  constexpr int kPatchBytes = 64;  // at most, of the kernel's struct
  const int64_t local_bytes = int64_t{group_size_of(device)} * (points.patches.elements() * 4 + kPatchBytes);
  const bool rows_are_dense = output.tensor.dims[kWidth].stride == 1;

  KernelBuilder kernel("winograd_from_points", conv);
  kernel.define("EXCHANGES_COLUMNS",
                rows_are_dense && !points.channels_are_fastest && local_bytes <= device.local_bytes);
  kernel.define("ADDENDS", Value{points.slices / tile_slices(points), points.patches.of_filter});
  describe(output.tensor, points, first_tile, kernel);
  define_strides("RESIDUAL", output.residual, points.patches, kernel);
  kernel.buffer(points.tensor);
  kernel.output(output);
  kernel.include("winograd/from_points.cl");
  launch(kernel, points, device, recipe);
}

double transform_seconds(const Points& points, const DeviceInfo& device) {
  const Patches& patches = points.patches;
  const int group_size = group_size_of(device);
  const double addends = ratio(points.slices, tile_slices(points));
  const double multiplies = patches.points() * (patches.axes[0].elements() + patches.axes[1].elements()) * 0.75;
  const double instructions = 150 + multiplies + 4 * (patches.points() * addends + patches.elements());
  const double own_elements =
      patches.of_filter ? patches.elements() : product(patches.axes[0].step, patches.axes[1].step);
  const double bytes = product(points.tensor.bytes()) + product(patch_count(points), own_elements, 4);
  return estimate_seconds({.groups = ratio(patch_count(points), group_size),
                           .footprint = {group_size, patches.points() + 32},
                           .busy_clocks = instructions * group_size * device.vector_floats / device.unit_fmas,
                           .waiting_clocks = device.is_cpu ? 0 : kLoadLatencyClocks * (2 + addends),
                           .cache_bytes = bytes,
                           .memory_bytes = bytes},
                          device);
}

}  // namespace clconv::core
