#include "algorithms/tiled/patch.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "algorithms/common/cost_model.hpp"
#include "algorithms/common/input.hpp"
#include "algorithms/tiled/search.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::tiled {
namespace {

constexpr int64_t kMostChannelsALane = 8;  // their loop is unrolled
constexpr int64_t kLoadsInFlight = 40;     // of a work-item that copies through its registers
constexpr int64_t kAddressRegisters = 2;   // for each copy that is held
constexpr double kLaneInstructions = 35, kRowInstructions = 4, kCopyInstructions = 3;
constexpr double kDetourInstructions = 6;  // of a lane, and again of each row, for a padding mode

/// The tensor as the patch reads it.
Tensor view_of(const Patch& patch, Tensor tensor) {
  if (patch.merged == 1) return tensor;
  tensor.dims[kChannel].size = 1;
  tensor.dims[kWidth].size *= patch.merged;
  tensor.dims[kWidth].stride = 1;
  return tensor;
}

/// How a work-group's items share the rows and channels of a patch.
struct Lanes {
  int64_t rows = 1, channels = 1;
};

Lanes lanes_of(const Patch& patch, const Tensor& tensor, int64_t group_size) {
  const int64_t across = patch.images * patch.width / patch.read_unit;
  int64_t channels = std::max(ceil_div(patch.channels, kMostChannelsALane), group_size / (across * patch.rows));
  if (channels_are_fastest(tensor)) channels = std::max<int64_t>(channels, 8);
  channels = divisor_from(channels, patch.channels);
  return {std::clamp<int64_t>(group_size / (across * channels), 1, patch.rows), channels};
}

int64_t items_of(const Patch& patch, Lanes lanes) {
  return patch.images * patch.width / patch.read_unit * lanes.rows * lanes.channels;
}

/// Whether a copy goes on while the work-group computes.
bool runs_in_background(const Patch& patch, Type operand, const DeviceInfo& device) {
  return operand == patch.type && !patch.change_instructions &&
         can_copy(async_copy(device), patch.read_unit * bytes_of(operand));
}

/// Of the rows that one lane copies, how many are unrolled together.
int64_t unrolled_rows(const Patch& patch, const Tensor& tensor, Lanes lanes, const DeviceInfo& device) {
  if (device.is_cpu) return 1;
  const bool background = runs_in_background(patch, tensor.type, device);
  const int64_t loads = background ? kMostChannelsALane : kLoadsInFlight / ceil_div(patch.read_unit, 2);
  const int64_t rows =
      std::clamp<int64_t>(loads * lanes.channels / patch.channels, 1, ceil_div(patch.rows, lanes.rows));
  // AMD's compiler keeps every unrolled row's addresses in registers while the kernel multiplies.
  constexpr int64_t kMostAmdRows = 8;
  return device.vendor == Vendor::amd ? std::min(rows, kMostAmdRows) : rows;
}

}  // namespace

int64_t Patch::elements() const {
  return round_up(std::max(channels * plane_pitch, images * rows * row_pitch) * bundle, kVectorBytes / bytes_of(type));
}

void Patch::read_input(const Conv& conv) {
  repeats = conv.pad_mode != PadMode::zeros;
  if (conv.prologue.is_present()) change_instructions = prologue_instructions(conv);
}

void Patch::read_vectors(const Conv& conv, const Tensor& tensor, int64_t first_column, int64_t step) {
  if (repeats && (is_held || change_instructions)) return;  // only a plain copy gathers the vectors of the padding
  read_unit = std::min(vector_along(conv, tensor, kWidth, step), kVectorBytes / bytes_of(type));
  skew = first_column - floor_div(first_column, read_unit) * read_unit;
  width = round_up(width + skew, read_unit);
}

void Patch::interleave(const Conv& conv, const Tensor& tensor, int64_t pitch, int64_t first_column) {
  const Dim& across = tensor.dims[kWidth];
  const bool whole_pixels = channels == 1 || (channels_are_fastest(tensor) && channels == tensor.dims[kChannel].size);
  if (whole_pixels && pitch == channels && across.stride == pitch && !across.stride_varies) {
    merged = std::exchange(channels, 1);
    width *= merged;
    fold *= merged;
    read_vectors(conv, view_of(*this, tensor), first_column * merged, 8);
  } else {
    column_pitch = pitch;
  }
  plane_pitch = 1;
  row_pitch = round_up(width * column_pitch, 2);
}

StagingCost staging_cost(const Patch& patch, const Tensor& whole, int64_t group_size, const DeviceInfo& device) {
  const Tensor tensor = view_of(patch, whole);
  const Lanes lanes = lanes_of(patch, tensor, group_size);
  const int64_t items = items_of(patch, lanes);
  const int64_t lane_rows = ceil_div(patch.rows, lanes.rows);
  const double lane_instructions =
      kLaneInstructions + (patch.repeats ? product(1 + lane_rows, kDetourInstructions) : 0) +
      product(lane_rows, kRowInstructions + kCopyInstructions * ratio(patch.channels * patch.bundle, lanes.channels));

  const double elements = product(patch.channels, patch.images, patch.bundle, patch.rows, patch.width);
  const double run_bytes = product(channels_are_fastest(tensor) ? patch.channels : patch.width, bytes_of(tensor.type));
  const bool whole_pixels = channels_are_fastest(tensor) && patch.channels >= tensor.dims[kChannel].size;
  const double least_bytes = patch.is_held ? line_bytes(device) : kSectorBytes;
  const double sector_waste = whole_pixels ? 1 : std::max(1.0, least_bytes / run_bytes);

  const int64_t batches =
      ceil_div(items, group_size) * ceil_div(lane_rows, unrolled_rows(patch, tensor, lanes, device));
  return {
      product(round_up(items, device.wave_size), lane_instructions) + elements * patch.change_instructions.value_or(0),
      elements * bytes_of(tensor.type) * sector_waste,
      patch.is_held || runs_in_background(patch, tensor.type, device) ? 0 : product(batches)};
}

int64_t held_registers(const Patch& patch, const Tensor& whole, int64_t group_size) {
  if (!patch.is_held) return 0;
  const Lanes lanes = lanes_of(patch, view_of(patch, whole), group_size);
  const double copies = product(ceil_div(items_of(patch, lanes), group_size), ceil_div(patch.rows, lanes.rows),
                                patch.channels / lanes.channels);
  const double registers = product(copies, patch.bundle * ceil_div(patch.read_unit, 2) + kAddressRegisters);
  return static_cast<int64_t>(std::min(registers, kAbsurdSize));
}

Stager::Stager(Type operand, Type staged, AsyncCopy copy, const DeviceInfo& device, KernelBuilder& kernel,
               Recipe& recipe)
    : staged_(staged), copy_(operand == staged ? copy : AsyncCopy::none), device_(device), kernel_(kernel) {
  describe_staged(operand, staged, kernel);
  describe(copy_, kernel, recipe);
  kernel.define("HOLDS_COPIES", false);
}

Stager::Stager(const MatrixCores& cores, KernelBuilder& kernel, Recipe& recipe)
    : staged_(cores.instruction().type), copy_(cores.copy()), device_(cores.device()), kernel_(kernel) {
  describe_staged(staged_, staged_, kernel);
  cores.describe_copies(kernel, recipe);
}

void Stager::copy(std::string_view instance, int64_t read_unit) const {
  const KernelBuilder::Side side = kernel_.side(instance);
  side.define("SIDE_READ_UNIT", read_unit);
  side.define("SIDE_IS_ASYNC", can_copy(copy_, read_unit * bytes_of(staged_)));
}

void Stager::patch(std::string_view instance, const Patch& patch, const Tensor& whole, int64_t group_size) const {
  const KernelBuilder::Side side = kernel_.side(instance);
  const Tensor tensor = view_of(patch, whole);
  const Lanes lanes = lanes_of(patch, tensor, group_size);
  side.define("SIDE_CHANNELS", patch.channels);
  side.define("SIDE_IMAGES", patch.images);
  side.define("SIDE_ROWS", patch.rows);
  side.define("SIDE_WIDTH", patch.width);
  side.define("SIDE_ELEMENTS", patch.elements());
  side.define("SIDE_SKEW", patch.skew);
  side.define("SIDE_MERGED", patch.merged);
  side.define("SIDE_PILES", patch.piles);
  side.define("SIDE_FOLD", patch.fold);
  side.define("SIDE_COLUMN_PITCH", patch.column_pitch);
  side.define("SIDE_ROW_PITCH", patch.row_pitch);
  side.define("SIDE_PLANE_PITCH", patch.plane_pitch);
  side.define("SIDE_ROW_LANES", lanes.rows);
  side.define("SIDE_CHANNEL_LANES", lanes.channels);
  side.define("SIDE_ROW_UNROLL", unrolled_rows(patch, tensor, lanes, device_));
  side.define("SIDE_CHANNELS_ARE_FASTEST", channels_are_fastest(tensor));
  side.define("SIDE_EXTENTS", digits_of(tensor, kOuter, size_of));
  side.define("SIDE_STRIDES", digits_of(tensor, kOuter, stride_of));
  side.define("SIDE_CHANNEL_STRIDE", stride_of(tensor.dims[kChannel]));
  side.define("SIDE_REPEATS", patch.repeats);
  side.define("SIDE_CHANGES", patch.change_instructions.has_value());
  if (patch.is_held) side.define("SIDE_BUNDLE", patch.bundle);
  copy(instance, patch.read_unit);
  add_buffer(tensor, kernel_);
}

bool channels_are_fastest(const Tensor& tensor) {
  const Dim& channels = tensor.dims[kChannel];
  return channels.size > 1 && channels.stride == 1 && !channels.stride_varies;
}

int vector_along(const Conv& conv, const Tensor& tensor, int dim, int64_t step) {
  const Dim& along = tensor.dims.at(dim);
  if (along.stride != 1 || (conv.dynamic && (along.size_varies || along.stride_varies))) return 1;
  int64_t vector = std::gcd(std::gcd<int64_t>(tensor.align, kVectorBytes) / bytes_of(tensor.type), step);
  // A stride that varies stays a multiple of the fastest dimension's size.
  for (const Dim& other : tensor.dims) {
    if (other.size != 1 || other.size_varies) vector = std::gcd(vector, &other == &along ? other.size : other.stride);
  }
  return along.size == 1 ? 1 : static_cast<int>(vector);
}

int64_t divisor_from(int64_t least, int64_t number) {
  int64_t divisor = std::clamp<int64_t>(least, 1, number);
  while (number % divisor != 0) ++divisor;
  return divisor;
}

int64_t odd_vector_pitch(int64_t elements, Type type) {
  const int64_t vector = kVectorBytes / bytes_of(type);
  return (ceil_div(elements, vector) / 2 * 2 + 1) * vector;
}

}  // namespace clconv::core::tiled
