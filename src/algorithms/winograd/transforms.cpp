#include "algorithms/winograd/transforms.hpp"

#include <algorithm>
#include <bit>
#include <functional>

#include "algorithms/common/cost_model.hpp"
#include "algorithms/common/input.hpp"
#include "algorithms/common/refusal.hpp"
#include "algorithms/common/shuffle.hpp"
#include "base/arithmetic.hpp"
#include "base/text.hpp"

namespace clconv::core {
namespace {

const Dim& tile_dim(const Points& points) { return points.tensor.dims[points.patches.of_filter ? kChannel : kWidth]; }

/// The slices of a filter's points are copies to be added up, and do not hold further tiles.
int64_t tile_slices(const Points& points) { return points.patches.of_filter ? 1 : points.slices; }

/// Those that share a vector count as one.
int64_t patch_count(const Points& points) {
  return tile_slices(points) * tile_dim(points).size * points.patches.depth * points.patches.channels / points.lanes;
}

int64_t halfway_values(const Patches& patches, int group_patches) {
  return int64_t{group_patches} * patches.axes[0].points() * (patches.axes[1].points() | 1);
}

/// A work-group has a work-item for each of its patches and each point along the longer axis.
struct Group {
  int patches = 0;
  Footprint footprint;

  int size() const { return footprint.group_size; }
};

Group group_for(const Points& points, const DeviceInfo& device) {
  constexpr int kMostPatches = 32, kMostChannels = 64;  // a wave, and a cache line of 16-bit elements
  constexpr int kOwnRegisters = 20, kLaneRegisters = 12;
  constexpr int64_t kPatchBytes = 56;  // at most, of winograd/lines.cl's Patch
  const int lines = std::max(points.patches.axes[0].points(), points.patches.axes[1].points());
  require(lines <= device.max_group_size, "needs ", lines, " work-items, and the device has ", device.max_group_size);
  const auto fitting = static_cast<int>(std::bit_floor(static_cast<unsigned>(device.max_group_size / lines)));
  const int count = std::min({fitting, kMostPatches, kMostChannels / points.lanes});
  const int64_t local_bytes =
      count * kPatchBytes + halfway_values(points.patches, count) * points.lanes * bytes_of(Type::f32);
  const Group group{count, {count * lines, kOwnRegisters + kLaneRegisters * points.lanes, local_bytes}};
  require_no(launch_obstacle(group.footprint, device));
  return group;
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

/// Of a filter, the channels are its images.
int image_dim(const Patches& patches) { return patches.of_filter ? kChannel : kOuter; }
int channel_dim(const Patches& patches) { return patches.of_filter ? kOuter : kChannel; }

/// How many of the lanes are neighbours in `tensor` too, and aligned.
int vector_of(const Tensor& tensor, const Points& points) {
  const Patches& patches = points.patches;
  return vector_along(tensor, points.channels_are_fastest ? channel_dim(patches) : image_dim(patches), points.lanes);
}

/// Sets a parameter for the height and one for the width.
template <typename OfAxis>
void define_axes(const KernelBuilder::Side& side, std::string_view height, std::string_view width,
                 const Patches& patches, const OfAxis& of_axis) {
  side.define(height, std::invoke(of_axis, patches.axes[0]));
  side.define(width, std::invoke(of_axis, patches.axes[1]));
}

/// Sets the parameters of one instance of winograd/patches.cl.
void describe(std::string_view instance, const Chunk& chunk, KernelBuilder& kernel) {
  describe_matrices(instance, chunk.points.patches, kernel);
  describe_places(instance, chunk, kernel);
}

}  // namespace

void describe_lines(const Patches& patches, int group_patches, int lanes, KernelBuilder& kernel) {
  kernel.define("HAS_LANES", lanes > 1);
  if (lanes > 1) kernel.define("LANES", lanes);
  kernel.define("MOST_POINTS", kMostPoints);
  kernel.define("GROUP_PATCHES", group_patches);
  kernel.define("HALFWAY_VALUES", halfway_values(patches, group_patches));
}

void describe_matrices(std::string_view instance, const Patches& patches, KernelBuilder& kernel) {
  const KernelBuilder::Side side = kernel.side(instance);
  define_axes(side, "SIDE_PATCH_H", "SIDE_PATCH_W", patches, &PatchAxis::elements);
  define_axes(side, "SIDE_POINTS_H", "SIDE_POINTS_W", patches, &PatchAxis::points);
  define_axes(side, "SIDE_MATRIX_H", "SIDE_MATRIX_W", patches,
              [](const PatchAxis& axis) { return text_of(axis.matrix); });
  side.define("SIDE_REPEATS", patches.pad_mode != PadMode::zeros);
  if (patches.pad_mode != PadMode::zeros) describe_pad_mode(patches.pad_mode, kernel);
}

void describe_places(std::string_view instance, const Chunk& chunk, KernelBuilder& kernel) {
  const KernelBuilder::Side side = kernel.side(instance);
  const Points& points = chunk.points;
  const Patches& patches = points.patches;
  const auto& dims = chunk.tensor.dims;
  define_axes(side, "SIDE_TILES_H", "SIDE_TILES_W", patches,
              [&](const PatchAxis& axis) { return Value{axis.tiles, !patches.of_filter}; });
  define_axes(side, "SIDE_STEP_H", "SIDE_STEP_W", patches, &PatchAxis::step);
  define_axes(side, "SIDE_TERM_STEP_H", "SIDE_TERM_STEP_W", patches, &PatchAxis::term_step);
  define_axes(side, "SIDE_ORIGIN_H", "SIDE_ORIGIN_W", patches, &PatchAxis::origin);
  side.define("SIDE_CHANNELS", patches.channels);
  side.define("SIDE_TILES", Value{patches.tiles(), !patches.of_filter});
  for (int index = 0; index < 2; ++index) {
    kernel.cover(product(chunk.tensor.span()) +
                 product(kMostPoints, patches.axes[index].term_step, dims[kHeight + index].stride));
  }
  side.define("SIDE_DEPTH", size_of(dims[kDepth]));
  side.define("SIDE_HEIGHT", size_of(dims[kHeight]));
  side.define("SIDE_WIDTH", size_of(dims[kWidth]));
  side.define("SIDE_ROWS_ARE_DENSE", dims[kWidth].stride == 1);
  side.define("SIDE_STRIDES", digits_of(chunk.tensor, image_dim(patches), stride_of));
  side.define("SIDE_CHANNEL_STRIDE", stride_of(dims[channel_dim(patches)]));

  side.define("SIDE_FIRST_TILE", Value{chunk.first_tile, !patches.of_filter});
  side.define("SIDE_SLICES", Value{tile_slices(points), tile_slices(points) > 1});
  side.define("SIDE_SLICE_TILES", size_of(tile_dim(points)));
  side.define("SIDE_CHANNELS_ARE_FASTEST", points.channels_are_fastest);
  const Value channel = stride_of(points.tensor.dims[channel_dim(patches)]);
  const Value point = {channel.value * patches.channels, channel.varies};
  const Value slice = {point.value * patches.points(), point.varies};
  side.define("SIDE_POINT_STRIDE", point);
  side.define("SIDE_POINTS_STRIDES",
              Value4{stride_of(tile_dim(points)), slice, stride_of(points.tensor.dims[kDepth]), channel});
}

Points points_of(const Patches& patches, int64_t slices, int64_t slice_tiles, bool channels_are_fastest, int lanes) {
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
  return {patches, slices, channels_are_fastest, tensor.packed(order), lanes};
}

void append_to_points(const Conv& conv, const DeviceInfo& device, const Chunk& left, const Chunk& right,
                      Recipe& recipe) {
  const Group group = group_for(left.points, device);
  KernelBuilder kernel = start_kernel("winograd_to_points", "winograd/to_points.cl", conv, device);
  describe_lines(left.points.patches, group.patches, left.points.lanes, kernel);
  Estimate estimate = launch_time(device.launch_seconds);
  const auto add_operand = [&](std::string_view instance, const Chunk& chunk, bool changes) {
    describe(instance, chunk, kernel);
    kernel.side(instance).define("SIDE_CHANGES", changes);
    kernel.side(instance).define("SIDE_VECTOR", vector_of(chunk.tensor, chunk.points));
    add_buffer(chunk.tensor, kernel);
    add_buffer(chunk.points.tensor, kernel);
    if (!chunk.is_done) estimate = estimate + transform_estimate(chunk.points, chunk.tensor.type, device);
    return chunk.is_done ? 0 : ceil_div(patch_count(chunk.points), group.patches);
  };
  const int64_t left_groups = add_operand("left_", left, conv.prologue.is_present());
  add_prologue(conv, kernel);
  const int64_t right_groups = add_operand("right_", right, false);
  kernel.size("LEFT_GROUPS", left_groups);
  kernel.launch(recipe, left_groups + right_groups, group.size(), estimate);
}

void append_from_points(const Conv& conv, const DeviceInfo& device, const Points& points, int64_t first_tile,
                        const Output& output, Recipe& recipe) {
  const Group group = group_for(points, device);
  KernelBuilder kernel = start_kernel("winograd_from_points", "winograd/from_points.cl", conv, device);
  describe_lines(points.patches, group.patches, points.lanes, kernel);
  kernel.define("ADDENDS", Value{points.slices / tile_slices(points), points.patches.of_filter});
  describe("result_", {output.tensor, points, first_tile}, kernel);
  kernel.define("RESIDUAL_STRIDES", digits_of(output.residual, image_dim(points.patches), stride_of));
  kernel.define("RESIDUAL_CHANNEL_STRIDE", stride_of(output.residual.dims[channel_dim(points.patches)]));
  describe(shuffle_of(conv), kernel);
  add_buffer(points.tensor, kernel);
  add_output(output, kernel, std::min(vector_of(output.tensor, points), vector_of(output.residual, points)));
  kernel.launch(recipe, ceil_div(patch_count(points), group.patches), group.size(),
                launch_time(device.launch_seconds) + transform_estimate(points, output.tensor.type, device));
}

Estimate transform_estimate(const Points& points, Type type, const DeviceInfo& device) {
  constexpr double kTrafficCost = 1.25;  // of a byte in so many streams, against one in a plain copy
  constexpr double kStartInstructions = 60, kAddendInstructions = 3;  // of a work-item
  constexpr double kMoveInstructions = 7, kLaneInstructions = 7;      // for each point of its line
  constexpr double kStartLatencies = 1.5, kAddendLatencies = 0.5;
  const Patches& patches = points.patches;
  const Group group = group_for(points, device);
  const double addends = ratio(points.slices, tile_slices(points));
  const double point_instructions = kMoveInstructions + kLaneInstructions * points.lanes +
                                    (kAddendInstructions + points.lanes - 1) * addends +
                                    patches.change_instructions * points.lanes;
  const double instructions = kStartInstructions + point_instructions * patches.axes[1].points();
  const double own_elements =
      patches.of_filter ? patches.elements() : product(patches.axes[0].step, patches.axes[1].step);
  const double bytes = kTrafficCost * (product(points.tensor.bytes()) +
                                       product(patch_count(points), points.lanes, own_elements, bytes_of(type)));
  const Work work{
      .groups = ratio(patch_count(points), group.patches),
      .footprint = group.footprint,
      .busy_clocks = instructions * group.size() * device.vector_floats / device.unit_fmas,
      .waiting_clocks = device.is_cpu ? 0 : kLoadLatencyClocks * (kStartLatencies + kAddendLatencies * addends),
      .cache_bytes = bytes,
      .memory_bytes = bytes};
  return estimate_of(work, device) + launch_time(-device.launch_seconds);
}

}  // namespace clconv::core
