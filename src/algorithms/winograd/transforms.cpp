#include "algorithms/winograd/transforms.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "algorithms/common/cost_model.hpp"
#include "algorithms/common/refusal.hpp"
#include "base/arithmetic.hpp"
#include "base/text.hpp"

namespace clconv::core {
namespace {

const Dim& tile_dim(const Points& points) { return points.tensor.dims[points.patches.of_filter ? kChannel : kWidth]; }
const Dim& channel_dim(const Points& points) {
  return points.tensor.dims[points.patches.of_filter ? kOuter : kChannel];
}

/// The slices of a filter's points are copies to be added up, and do not hold further tiles.
int64_t tile_slices(const Points& points) { return points.patches.of_filter ? 1 : points.slices; }

int64_t patch_count(const Points& points) {
  return tile_slices(points) * tile_dim(points).size * points.patches.depth * points.patches.channels;
}

/// A work-group has a work-item for each of its patches and each point along the longer axis.
struct Group {
  int patches = 0, size = 0;
};

Group group_for(const Patches& patches, const DeviceInfo& device) {
  const int lines = std::max(patches.axes[0].points(), patches.axes[1].points());
  require(lines <= device.max_group_size, "needs ", lines, " work-items, and the device has ", device.max_group_size);
  const auto fitting = static_cast<int>(std::bit_floor(static_cast<unsigned>(device.max_group_size / lines)));
  const int count = std::min(fitting, 32);
  return {count, count * lines};
}

/// A C initialiser, row after row.
std::string text_of(const Matrix& matrix) {
  std::vector<std::string> numbers;
  for (const auto& row : matrix) {
    for (const double number : row) {
      const std::string text = real_text(static_cast<float>(number));
      numbers.push_back(text.find_first_of(".e") == std::string::npos ? text : text + 'f');
    }
  }
  return concat('{', join(numbers, ", "), '}');
}

void define_strides(std::string_view prefix, Tensor tensor, const Patches& patches, KernelBuilder& kernel) {
  auto& dims = tensor.dims;
  if (patches.of_filter) std::swap(dims[kOuter], dims[kChannel]);
  kernel.define(concat(prefix, "_STRIDES"),
                {stride_of(dims[kWidth]), stride_of(dims[kHeight]), stride_of(dims[kDepth]), stride_of(dims[kOuter])});
  kernel.define(concat(prefix, "_CHANNEL_STRIDE"), stride_of(dims[kChannel]));
}

/// What both kernels start with.
KernelBuilder start_kernel(std::string name, const Conv& conv, const Patches& patches, const Group& group) {
  KernelBuilder kernel(std::move(name), conv);
  kernel.define("MOST_POINTS", kMostPoints);
  kernel.define("GROUP_PATCHES", group.patches);
  kernel.define("HALFWAY_FLOATS", int64_t{group.patches} * patches.axes[0].points() * (patches.axes[1].points() | 1));
  kernel.include("winograd/lines.cl");
  return kernel;
}

/// Adds winograd/patches.cl for one `side`, such as "LEFT".
void describe(const std::string& side, const Chunk& chunk, KernelBuilder& kernel) {
  const auto define = [&](std::string_view name, const auto& value) { kernel.define(concat(side, '_', name), value); };
  const Points& points = chunk.points;
  const Patches& patches = points.patches;
  const auto& dims = chunk.tensor.dims;
  const bool varies = !patches.of_filter;
  for (int index = 0; index < 2; ++index) {
    const PatchAxis& axis = patches.axes[index];
    const char letter = "HW"[index];
    define(concat("PATCH_", letter), axis.elements());
    define(concat("POINTS_", letter), axis.points());
    define(concat("MATRIX_", letter), text_of(axis.matrix));
    define(concat("TILES_", letter), Value{axis.tiles, varies});
    define(concat("STEP_", letter), axis.step);
    define(concat("DILATION_", letter), axis.dilation);
    define(concat("ORIGIN_", letter), axis.origin);
    kernel.cover(product(chunk.tensor.span()) + product(kMostPoints, axis.dilation, dims[kHeight + index].stride));
  }
  define("CHANNELS", patches.channels);
  define("DEPTH", size_of(dims[kDepth]));
  define("HEIGHT", size_of(dims[kHeight]));
  define("WIDTH", size_of(dims[kWidth]));
  define("ROWS_ARE_DENSE", dims[kWidth].stride == 1);
  define_strides(side, chunk.tensor, patches, kernel);

  define("TILES", Value{patches.tiles(), varies});
  define("FIRST_TILE", Value{chunk.first_tile, varies});
  define("SLICES", Value{tile_slices(points), tile_slices(points) > 1});
  define("SLICE_TILES", size_of(tile_dim(points)));
  define("CHANNELS_ARE_FASTEST", points.channels_are_fastest);
  const Value channel = stride_of(channel_dim(points));
  const Value point = {channel.value * patches.channels, channel.varies};
  const Value slice = {point.value * patches.points(), point.varies};
  define("POINT_STRIDE", point);
  define("POINTS_STRIDES",
         std::array{stride_of(tile_dim(points)), slice, stride_of(points.tensor.dims[kDepth]), channel});
  kernel.include("winograd/patches.cl", "side_", lowercase(side) + '_');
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

void append_to_points(const Conv& conv, const DeviceInfo& device, const Chunk& left, const Chunk& right,
                      Recipe& recipe) {
  const Group group = group_for(left.points.patches, device);
  KernelBuilder kernel = start_kernel("winograd_to_points", conv, left.points.patches, group);
  const auto add_operand = [&](const std::string& side, const Chunk& chunk) {
    describe(side, chunk, kernel);
    kernel.include("winograd/operand.cl", "side_", lowercase(side) + '_');
    kernel.buffer(chunk.tensor);
    kernel.buffer(chunk.points.tensor);
    return chunk.is_done ? 0 : ceil_div(patch_count(chunk.points), group.patches);
  };
  const int64_t left_groups = add_operand("LEFT", left), right_groups = add_operand("RIGHT", right);
  kernel.size("LEFT_GROUPS", left_groups);
  kernel.include("winograd/to_points.cl");
  kernel.launch(recipe, left_groups + right_groups, group.size);
}

void append_from_points(const Conv& conv, const DeviceInfo& device, const Points& points, int64_t first_tile,
                        const Output& output, Recipe& recipe) {
  const Group group = group_for(points.patches, device);
  KernelBuilder kernel = start_kernel("winograd_from_points", conv, points.patches, group);
  kernel.define("ADDENDS", Value{points.slices / tile_slices(points), points.patches.of_filter});
  describe("SIDE", {output.tensor, points, first_tile}, kernel);
  define_strides("RESIDUAL", output.residual, points.patches, kernel);
  kernel.buffer(points.tensor);
  kernel.output(output);
  kernel.include("winograd/from_points.cl");
  kernel.launch(recipe, ceil_div(patch_count(points), group.patches), group.size);
}

double transform_seconds(const Points& points, const DeviceInfo& device) {
  constexpr double kTrafficCost = 1.25;  // of a byte in so many streams, against one in a plain copy
  const Patches& patches = points.patches;
  const Group group = group_for(patches, device);
  const double addends = ratio(points.slices, tile_slices(points));
  const double instructions = 60 + (14 + 3 * addends) * patches.axes[1].points();
  const double own_elements =
      patches.of_filter ? patches.elements() : product(patches.axes[0].step, patches.axes[1].step);
  const double bytes = kTrafficCost * (product(points.tensor.bytes()) + product(patch_count(points), own_elements, 4));
  const Work work{.groups = ratio(patch_count(points), group.patches),
                  .footprint = {group.size},
                  .busy_clocks = instructions * group.size * device.vector_floats / device.unit_fmas,
                  .waiting_clocks = device.is_cpu ? 0 : kLoadLatencyClocks * (1.5 + addends / 2),
                  .cache_bytes = bytes,
                  .memory_bytes = bytes};
  return estimate_seconds(work, device) - device.launch_seconds;
}

}  // namespace clconv::core
