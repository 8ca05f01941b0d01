#include "algorithms/expand/gather.hpp"

#include <algorithm>

#include "algorithms/common/conv_kernel.hpp"
#include "algorithms/common/cost_model.hpp"
#include "algorithms/common/input.hpp"
#include "algorithms/common/refusal.hpp"
#include "base/arithmetic.hpp"
#include "base/text.hpp"

namespace clconv::core::expand {
namespace {

constexpr int kLargestGroup = 128, kMostTurns = 4, kRegisters = 64;
constexpr int64_t kFillingGroups = 8;  // on each compute unit, before a work-item takes several vectors
constexpr double kPlaceInstructions = 40, kElementInstructions = 3;
constexpr double kLatencies = 2;

struct Grid {
  int vector = 1, turns = 1, group_size = 1;
  int64_t vectors = 0;
  int along = kChannel;

  int64_t groups() const { return ceil_div(vectors, int64_t{turns} * group_size); }
};

Grid grid_of(const Gather& gather, const DeviceInfo& device) {
  const Tensor& result = gather.to.tensor;
  Grid grid{.group_size = std::min(kLargestGroup, device.max_group_size)};
  const bool fills_vectors = gather.stretch > 0;
  if (fills_vectors && result.dims[kChannel].stride != 1) grid.along = kWidth;
  if (gather.keeps_channels || fills_vectors) {
    int64_t count = result.dims[grid.along].size;
    for (const Tensor* tensor : {fills_vectors ? &result : &gather.from, &result, &gather.to.residual})
      count = vector_along(*tensor, grid.along, count);
    grid.vector = static_cast<int>(count);
  }
  grid.vectors = result.elements() / grid.vector;
  if (grid.groups() >= kMostTurns * kFillingGroups * device.compute_units && !device.is_cpu) grid.turns = kMostTurns;
  return grid;
}

/// The numbers of (w, h, d, channel, outer), from the tensor's fastest dimension to its slowest.
std::string fastest_first(const Tensor& tensor) {
  constexpr std::array<int, kDims> kNumbers = {4, 3, 2, 1, 0};
  std::vector<int> numbers;
  for (const int dim : tensor.order()) numbers.insert(numbers.begin(), kNumbers.at(dim));
  return join(numbers, ", ");
}

}  // namespace

Gather trade_for_copy(const Conv& conv, Conv& rest, Tensor Conv::* member, const DimOrder& order, Recipe& recipe) {
  const Tensor& original = conv.*member;
  const bool is_of_result = &original == &conv.result(), is_constant = conv.constant_w && member == &Conv::w;
  Tensor& copy = rest.*member;
  copy = copy.packed(order);
  copy.align = kWorkspaceAlignment;
  if (is_of_result) copy.type = sum_type(conv.operand_type());
  copy.role = is_constant ? Role::prepared_w : Role::workspace;
  copy.byte_offset = is_constant ? 0 : recipe.reserve(copy.bytes());
  require(is_constant || copy.bytes() <= rest.workspace_limit, "needs ", recipe.workspace_bytes,
          " bytes of workspace for its copy");
  if (!is_constant)
    rest.workspace_limit = std::max<int64_t>(rest.workspace_limit - round_up(copy.bytes(), kWorkspaceAlignment), 0);

  Gather gather = is_of_result ? Gather{copy, output_of(conv), {}, true} : Gather{original, plain_output(copy), {}};
  if (is_of_result) {
    rest.residual = copy;
    rest.epilogue = plain_output(copy).epilogue;
  }
  if (is_constant) {
    copy.role = Role::w;
    rest.constant_w = false;
  }
  return gather;
}

Estimate estimate_of(const Gather& gather, const Conv& conv, const DeviceInfo& device) {
  const Grid grid = grid_of(gather, device);
  const double element = kElementInstructions + (gather.has_prologue ? prologue_instructions(conv) : 0);
  const double mapping = product(gather.instructions, gather.stretch > 0 ? ceil_div(grid.vector, gather.stretch) : 1);
  const double instructions = grid.turns * (kPlaceInstructions + mapping + grid.vector * element);
  const auto bytes = [](const Tensor& tensor) { return product(tensor.elements(), bytes_of(tensor.type)); };
  const double moved = bytes(gather.from) + bytes(gather.to.tensor);
  const Work work{.groups = product(grid.groups()),
                  .footprint = {grid.group_size, kRegisters},
                  .busy_clocks = instructions * grid.group_size / (device.unit_fmas / device.vector_floats),
                  .waiting_clocks = device.is_cpu ? 0 : kLatencies * kLoadLatencyClocks,
                  .cache_bytes = moved,
                  .memory_bytes = moved,
                  .other_bytes = tensor_bytes(conv) - std::min(bytes(gather.from), bytes(gather.to.tensor))};
  return core::estimate_of(work, device);
}

void append(const Gather& gather, const Conv& conv, const DeviceInfo& device, Recipe& recipe) {
  const Grid grid = grid_of(gather, device);
  const Tensor& result = gather.to.tensor;
  KernelBuilder kernel = start_kernel("expand", "expand/gather.cl", conv, device);
  kernel.define("TURNS", grid.turns);
  kernel.size("VECTORS", grid.vectors);
  kernel.define("ALONG_CHANNELS", grid.along == kChannel);
  kernel.cover(product(grid.groups(), grid.turns, grid.group_size));
  kernel.define("EXTENTS", digits_of(result, kChannel, size_of));
  kernel.define("OUTER_EXTENT", size_of(result.dims[kOuter]));
  kernel.define("FASTEST_FIRST", fastest_first(result));
  const auto define_strides = [&](std::string_view strides, std::string_view outer_stride, const Tensor& tensor) {
    kernel.define(strides, digits_of(tensor, kChannel, stride_of));
    kernel.define(outer_stride, stride_of(tensor.dims[kOuter]));
  };
  define_strides("FROM_STRIDES", "FROM_OUTER_STRIDE", gather.from);
  define_strides("TO_STRIDES", "TO_OUTER_STRIDE", result);
  define_strides("RESIDUAL_STRIDES", "RESIDUAL_OUTER_STRIDE", gather.to.residual);
  kernel.define("FROM_TYPE", file_of(gather.from.type));
  if (gather.stretch > 0) {
    kernel.define("STRETCH", std::min(gather.stretch, grid.vector));
    kernel.define("FROM_EXTENTS", digits_of(gather.from, kChannel, size_of));
  }
  gather.describe_map(kernel);

  add_buffer(gather.from, kernel);
  Conv reader = conv;
  if (!gather.has_prologue) reader.prologue = {};
  add_prologue(reader, kernel);
  add_output(gather.to, kernel, grid.vector);
  kernel.launch(recipe, grid.groups(), grid.group_size, estimate_of(gather, conv, device));
  if (gather.prepares()) recipe.prepare_with_last_launch(result.bytes());
}

}  // namespace clconv::core::expand
