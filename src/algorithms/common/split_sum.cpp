#include "algorithms/common/split_sum.hpp"

#include <algorithm>
#include <bit>

#include "algorithms/common/cost_model.hpp"
#include "algorithms/common/long_sum.hpp"
#include "algorithms/common/refusal.hpp"
#include "algorithms/common/shuffle.hpp"
#include "algorithms/common/workspace.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

constexpr int kSumBytes = 4;
constexpr int kVector = 4;
constexpr int64_t kMostSplits = 4096;
constexpr double kStartInstructions = 20, kTurnInstructions = 8;  // of a work-item
constexpr double kTurnsInFlight = 8;                              // as sum_splits.cl unrolls them

int64_t pitch_of(const Tensor& result) { return round_up(result.elements(), kWorkspaceAlignment / kSumBytes); }

bool varies(const Tensor& tensor) {
  return std::ranges::any_of(tensor.dims, [](const Dim& dim) { return dim.size_varies; });
}

bool same_strides(const Tensor& a, const Tensor& b) {
  return std::ranges::equal(a.dims, b.dims,
                            [](const Dim& x, const Dim& y) { return x.size == 1 || x.stride == y.stride; });
}

int group_size_of(const DeviceInfo& device) {
  return static_cast<int>(std::bit_floor(static_cast<unsigned>(std::min(256, device.max_group_size))));
}

/// How many work-items share one vector's splits: more where there are too few vectors to fill the device.
int ways_of(int64_t vectors, int64_t splits, const DeviceInfo& device) {
  const int64_t device_items = int64_t{device.compute_units} * device.unit_items / 2;
  int ways = 1;
  while (!device.is_cpu && vectors * ways < device_items && int64_t{ways} * 4 < splits &&
         ways * 8 < group_size_of(device)) {
    ways *= 2;
  }
  return ways;
}

/// 1, and the splits that come closest to each number of work-groups without passing it.
std::vector<int64_t> splits_for_groups(const Conv& conv, int64_t tiles, int64_t steps,
                                       std::initializer_list<int64_t> group_counts) {
  if (tiles == 0 || steps == 0) return {1};
  const int64_t most = std::min(steps, most_splits(conv, conv.result()));
  if (conv.work_groups) return {std::clamp<int64_t>(ceil_div(*conv.work_groups, tiles), 1, most)};

  std::vector<int64_t> choices = {1};
  for (const int64_t groups : group_counts) {
    const int64_t share = ceil_div(steps, std::clamp<int64_t>(groups / tiles, 1, most));
    const int64_t splits = ceil_div(steps, share);  // without those that would be left with no step
    if (std::ranges::find(choices, splits) == choices.end()) choices.push_back(splits);
  }
  return choices;
}

Estimate sum_estimate(const Tensor& result, int64_t splits, const DeviceInfo& device) {
  const int64_t vectors = ceil_div(result.elements(), kVector);
  const int group_size = group_size_of(device), ways = ways_of(vectors, splits, device);
  const double bytes = product(result.elements(), splits * kSumBytes + bytes_of(result.type));
  const double turns = ratio(splits, ways);
  return estimate_of({.groups = ratio(vectors * ways, group_size),
                      .footprint = {group_size},
                      .busy_clocks = (kStartInstructions + kTurnInstructions * turns) * group_size / device.unit_fmas,
                      .waiting_clocks = device.is_cpu ? 0 : kLoadLatencyClocks * (1 + turns / kTurnsInFlight),
                      .cache_bytes = bytes,
                      .memory_bytes = bytes},
                     device);
}

void append_sum(const Conv& conv, const Output& output, const Tensor& partials, int64_t splits,
                const DeviceInfo& device, Recipe& recipe) {
  const Tensor& result = output.tensor;
  const int64_t elements = result.elements();
  const bool packed = same_strides(result, partials) && same_strides(output.residual, partials);
  const bool aligned = elements % kVector == 0 && result.align >= int64_t{kVector} * bytes_of(result.type);
  const int64_t vectors = ceil_div(elements, kVector);
  const int group_size = group_size_of(device), ways = ways_of(vectors, splits, device);

  // Every size is an argument, so that many layers share this program.
  KernelBuilder kernel = start_kernel("sum_splits", "common/sum_splits.cl", conv, device);
  kernel.define("WAYS", ways);
  kernel.define("VECTOR", kVector);
  const bool is_long = conv.has_f32_bound && ceil_div(splits, ways) + ways > kPlainParts;
  kernel.define("BLOCK_SPLITS", is_long ? kPlainParts / 2 : 0);
  kernel.size("SPLITS", splits);
  kernel.size("SPLIT_PITCH", pitch_of(partials));
  kernel.size("ELEMENTS", elements);
  kernel.size("CHANNELS", result.dims[kChannel].size);
  kernel.size("CHANNEL_PITCH", std::max<int64_t>(partials.dims[kChannel].stride, 1));
  kernel.cover(product(pitch_of(partials), splits));
  const bool is_shuffled = shuffle_of(conv).is_in(Pass::fwd);
  kernel.define("IS_SHUFFLED", is_shuffled);
  if (is_shuffled) {
    kernel.define("SHUFFLE", conv.pixel_shuffle);
    kernel.size("WIDTH_PITCH", partials.dims[kWidth].stride);
    kernel.size("HEIGHT_PITCH", partials.dims[kHeight].stride);
  }

  const DimOrder order = partials.order();
  const auto fastest_four = [&](const Tensor& tensor, int64_t Dim::* member) {
    Value4 values;
    for (int i = 0; i < 4; ++i) values[i] = {tensor.dims[order[kDims - 1 - i]].*member, true};
    return values;
  };
  kernel.define("EXTENTS", fastest_four(result, &Dim::size));
  kernel.define("RESULT_STRIDES", fastest_four(result, &Dim::stride));
  kernel.define("RESIDUAL_STRIDES", fastest_four(output.residual, &Dim::stride));
  kernel.size("RESULT_SLOWEST_STRIDE", result.dims[order[0]].stride);
  kernel.size("RESIDUAL_SLOWEST_STRIDE", output.residual.dims[order[0]].stride);

  add_buffer(partials, kernel);
  add_output(output, kernel, packed && aligned ? kVector : 1);
  kernel.launch(recipe, ceil_div(vectors, group_size / ways), group_size, sum_estimate(result, splits, device));
}

}  // namespace

SplitSum::SplitSum(const Conv& conv, const Output& output, int64_t splits, Recipe& recipe,
                   std::optional<DimOrder> order)
    : conv_(conv), output_(output), partials_(output), splits_(splits) {
  if (splits == 1) return;
  require(!(conv.dynamic && varies(output.tensor)), "splits a result whose size varies, which dynamic=1 forbids");
  require(splits <= kMostSplits, "takes at most ", kMostSplits, " splits");
  Tensor partials = output.tensor.packed(order.value_or(output.tensor.order()));
  pitch_ = pitch_of(partials);
  partials.type = sum_type(conv.operand_type());
  partials.role = Role::workspace;
  partials.align = kWorkspaceAlignment;
  partials.byte_offset = recipe.reserve(pitch_ * splits * kSumBytes);
  partials_ = plain_output(partials);
}

Conv SplitSum::partial_conv() const {
  Conv conv = conv_;
  conv.result() = partials_.tensor;
  conv.residual = partials_.residual;
  conv.epilogue = partials_.epilogue;
  return conv;
}

void SplitSum::describe(Value count, KernelBuilder& kernel) const {
  kernel.define("SPLITS", count);
  kernel.define("SPLIT_PITCH", Value{pitch_, count.varies});
  kernel.cover(product(pitch_, count.value));
}

void SplitSum::finish(const DeviceInfo& device, Recipe& recipe) const {
  if (splits_ > 1) append_sum(conv_, output_, partials_.tensor, splits_, device, recipe);
}

void append_empty_sum(const Conv& conv, const DeviceInfo& device, Recipe& recipe) {
  append_sum(conv, output_of(conv), conv.result().packed(conv.result().order()), 0, device, recipe);
}

int64_t partial_bytes(const Tensor& result) { return pitch_of(result) * kSumBytes; }

int64_t most_splits(const Conv& conv, const Tensor& result, int64_t reserved_bytes) {
  if (result.elements() == 0 || (conv.dynamic && varies(result))) return 1;
  const int64_t free_bytes = workspace_budget(conv) - round_up(reserved_bytes, kWorkspaceAlignment);
  return std::clamp<int64_t>(free_bytes / partial_bytes(result), 1, kMostSplits);
}

std::vector<int64_t> split_choices(const Conv& conv, int64_t tiles, int64_t steps, int64_t slots,
                                   const DeviceInfo& device) {
  const int64_t units = device.compute_units;
  if (tiles >= 4 * slots) return splits_for_groups(conv, tiles, steps, {});
  return splits_for_groups(conv, tiles, steps,
                           {2 * tiles, 3 * tiles, 4 * tiles, units / 2, units, 2 * units, slots, 2 * slots, 3 * slots});
}

std::vector<int64_t> filling_splits(const Conv& conv, int64_t tiles, int64_t steps, int64_t units) {
  return splits_for_groups(conv, tiles, steps, {units / 2, units, 2 * units});
}

double split_sum_seconds(const Tensor& result, int64_t splits, const DeviceInfo& device) {
  return splits == 1 ? 0 : sum_estimate(result, splits, device).seconds;
}

}  // namespace clconv::core
