#include "algorithms/tiled/patch.hpp"

#include <algorithm>
#include <array>

#include "base/arithmetic.hpp"
#include "base/text.hpp"

namespace clconv::core {
namespace {

constexpr int64_t kVector = 4;
constexpr int64_t kMostChannelsALane = 8;  // their loop is unrolled
constexpr double kSectorBytes = 32;

bool channels_are_fastest(const Tensor& tensor) {
  const Dim& channels = tensor.dims[kChannel];
  return channels.size > 1 && channels.stride == 1 && !channels.stride_varies;
}

/// How a work-group's items share the rows and channels of a patch.
struct Lanes {
  int64_t rows = 1, channels = 1;
};

Lanes lanes_of(const Patch& patch, const Tensor& tensor, int64_t group_size) {
  const int64_t across = patch.images * patch.width / patch.read_unit;
  int64_t channels = std::max(ceil_div(patch.channels, kMostChannelsALane), group_size / (across * patch.rows));
  if (channels_are_fastest(tensor)) channels = std::max<int64_t>(channels, 8);
  channels = std::min(channels, patch.channels);
  while (patch.channels % channels != 0) ++channels;
  return {std::clamp<int64_t>(group_size / (across * channels), 1, patch.rows), channels};
}

std::array<Value, 4> pixel_digits(const Tensor& tensor, Value (*read)(const Dim&)) {
  return {read(tensor.dims[kWidth]), read(tensor.dims[kHeight]), read(tensor.dims[kDepth]), read(tensor.dims[kOuter])};
}

}  // namespace

bool has_vectors(const Conv& conv, const Tensor& tensor, int dim, int64_t count) {
  const Dim& along = tensor.dims[dim];
  if (conv.dynamic && (along.size_varies || along.stride_varies)) return false;
  if (along.stride != 1 || along.size % count != 0 || tensor.align < count * bytes_of(tensor.type)) return false;
  // A stride that varies is a multiple of the faster dimensions' extent, and so of `count`.
  return std::ranges::all_of(tensor.dims, [&](const Dim& other) {
    return &other == &along || other.stride % count == 0 || (other.size == 1 && !other.size_varies);
  });
}

void Patch::read_vectors(const Conv& conv, const Tensor& tensor, int64_t first_column) {
  if (!has_vectors(conv, tensor, kWidth, kVector)) return;
  read_unit = kVector;
  skew = first_column - floor_div(first_column, kVector) * kVector;
  width = round_up(width + skew, kVector);
}

StagingCost staging_cost(const Patch& patch, const Tensor& tensor, int64_t group_size) {
  const Lanes lanes = lanes_of(patch, tensor, group_size);
  const int64_t items = round_up(patch.images * patch.width / patch.read_unit * lanes.rows * lanes.channels, 32);
  const double row_instructions = 6 + 4 * ratio(patch.channels, lanes.channels);
  const double elements = product(patch.channels, patch.images, patch.rows, patch.width);
  const double run_bytes = product(channels_are_fastest(tensor) ? patch.channels : patch.width, bytes_of(tensor.type));
  const bool whole_pixels = channels_are_fastest(tensor) && patch.channels >= tensor.dims[kChannel].size;
  const double sector_waste = whole_pixels ? 1 : std::max(1.0, kSectorBytes / run_bytes);
  return {product(items, 35 + product(ceil_div(patch.rows, lanes.rows), row_instructions)),
          elements * bytes_of(tensor.type) * sector_waste};
}

bool copies_in_background(const Conv& conv, const DeviceInfo& device) {
  return conv.operand_type() == Type::f32 && device.can_use(Path::nvidia_mma);
}

void include_copies(const Conv& conv, const DeviceInfo& device, KernelBuilder& kernel, Recipe& recipe) {
  const bool background = copies_in_background(conv, device);
  if (background) recipe.paths.insert(Path::nvidia_mma);
  kernel.include("tiled/basics.cl");
  kernel.include(background ? "tiled/copy_nvidia.cl" : "tiled/copy_plain.cl");
}

void include_patch(const std::string& name, const Patch& patch, const Tensor& tensor, int64_t group_size,
                   KernelBuilder& kernel) {
  const std::string prefix = uppercase(name);
  const auto define = [&](std::string_view suffix, int64_t value) { kernel.define(concat(prefix, suffix), value); };
  const Lanes lanes = lanes_of(patch, tensor, group_size);
  define("_CHANNELS", patch.channels);
  define("_IMAGES", patch.images);
  define("_ROWS", patch.rows);
  define("_WIDTH", patch.width);
  define("_READ_UNIT", patch.read_unit);
  define("_SKEW", patch.skew);
  define("_PILES", patch.piles);
  define("_FOLD", patch.fold);
  define("_ROW_PITCH", patch.row_pitch);
  define("_PLANE_PITCH", patch.plane_pitch);
  define("_ROW_LANES", lanes.rows);
  define("_CHANNEL_LANES", lanes.channels);
  define("_ROW_UNROLL", ceil_div(kMostChannelsALane, patch.channels / lanes.channels));
  define("_CHANNELS_ARE_FASTEST", channels_are_fastest(tensor) ? 1 : 0);
  define_extents(prefix, tensor, kernel);
  define_strides(prefix, tensor, kernel);
  kernel.include("tiled/stage.cl", "patch", name);
  kernel.buffer(tensor);
}

void define_strides(std::string_view prefix, const Tensor& tensor, KernelBuilder& kernel) {
  kernel.define(concat(prefix, "_STRIDES"), pixel_digits(tensor, stride_of));
  kernel.define(concat(prefix, "_CHANNEL_STRIDE"), stride_of(tensor.dims[kChannel]));
}

void define_extents(std::string_view prefix, const Tensor& tensor, KernelBuilder& kernel) {
  kernel.define(concat(prefix, "_EXTENTS"), pixel_digits(tensor, size_of));
}

}  // namespace clconv::core
