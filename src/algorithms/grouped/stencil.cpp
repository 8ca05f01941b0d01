#include "algorithms/grouped/stencil.hpp"

#include <algorithm>
#include <numeric>

#include "algorithms/common/input.hpp"
#include "algorithms/common/long_sum.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

constexpr int kLeastRegisters = 64;
constexpr double kSpillSlowdown = 3;  // even where memory sets the pace, since spills are traffic too
constexpr double kSpillCost = 8;    // busy time that is added, for each further set of registers that a work-item needs
constexpr double kCpuSlowdown = 2;  // for each lane of its vectors
constexpr int64_t kMostShares = 4096;
constexpr int64_t kLargestStep = 8, kLargestReach = 1 << 20;

/// Whether it lies in that order, with no gaps.
bool has_dense_filter(const Stencil& stencil, const DimOrder& order) {
  const Tensor dense = stencil.filter.packed(order);
  const auto agree = [](const Dim& a, const Dim& b) { return a.size == 1 || a.stride == b.stride; };
  return std::ranges::equal(stencil.filter.dims, dense.dims, agree) &&
         (stencil.groups == 1 || stencil.filter_group_stride == dense.elements());
}

}  // namespace

Stencil stencil_of(const Conv& conv) {
  const bool to_data = conv.pass == Pass::bwd_data;
  const Correlation sum = sliding_correlation_of(conv);

  Stencil stencil;
  stencil.computes_filter = conv.pass == Pass::bwd_weights;
  stencil.taps_are_reversed = to_data;
  stencil.dynamic = conv.dynamic;
  stencil.has_bytes = is_byte(conv.operand_type());
  stencil.source_has_zero = has_source_zero(conv);
  stencil.filter_has_zero = has_factor_zero(conv);
  if (stencil.has_bytes) stencil.exact_terms = exact_float_terms(conv);
  stencil.repeats = conv.pad_mode != PadMode::zeros;
  stencil.prologue = conv.prologue;
  stencil.change_instructions = prologue_instructions(conv);
  stencil.most_terms = accurate_terms(conv);
  stencil.batch = conv.n;
  stencil.groups = conv.groups;
  stencil.group_sources = sum.term_channels();
  stencil.group_results = sum.columns();
  stencil.source = to_data ? conv.y : conv.x;
  stencil.result = to_data ? conv.x : conv.y;
  stencil.residual = stencil.computes_filter ? conv.y : conv.residual;
  stencil.filter = static_cast<const Tensor&>(sum.factor);
  stencil.filter_group_stride = sum.factor.group_stride.value;

  size_t index = 0;
  for (CorrelationAxis* axis : {&stencil.depth, &stencil.height, &stencil.width}) {
    const CorrelationAxis& from = sum.axes[index++];
    *axis = to_data ? from.reversed() : from;
    if (axis->terms == 1) axis->term_step = 1;
    require(std::max(axis->row_step, axis->divisor) <= kLargestStep, "takes strides and upsampling up to ",
            kLargestStep);
    require(std::max(axis->reach(), std::abs(axis->origin)) <= kLargestReach,
            "takes padding and dilated filters of up to ", kLargestReach, " elements");
  }
  return stencil;
}

void describe(const Conv& conv, const CorrelationAxis& height, int64_t first_row, const CorrelationAxis& width,
              int64_t first_column, KernelBuilder& kernel) {
  const Stencil stencil = stencil_of(conv);
  describe_window(sliding_correlation_of(conv), {stencil.depth, height, width}, {0, first_row, first_column}, kernel);
  kernel.define("FILTER_IS_DENSE", has_dense_filter(stencil, kChannelsFirst));
  kernel.define("TAPS_ARE_REVERSED", stencil.taps_are_reversed);
  add_buffer(stencil.source, kernel);
  add_buffer(stencil.computes_filter ? stencil.result : stencil.filter, kernel);
  describe_pad_mode(conv.pad_mode, kernel);
  add_prologue(conv, kernel);
  kernel.define("HAS_BYTES", stencil.has_bytes);
  describe_quantised(conv, kernel);
}

int Stencil::filter_vector(int64_t count) const {
  return vector_along(filter, kChannel, std::gcd(count, filter_group_stride));
}

bool Stencil::has_filter_of_words() const { return filter_vector(4) == 4 && has_dense_filter(*this, kChannelsLast); }

Estimate across_images_estimate(const Work& work, const DeviceInfo& device) {
  // A CPU's compiler does not spread such work-items over its vector lanes, and a GPU pays dearly for spills.
  const double spilled = std::max(ratio(work.footprint.registers, device.item_registers) - 1, 0.0);
  Work slowed = work;
  slowed.busy_clocks *= device.is_cpu ? kCpuSlowdown * device.vector_floats : 1 + kSpillCost * spilled;
  if (device.is_cpu) slowed.waiting_clocks = 0;
  const double slowdown = spilled > 0 && !device.is_cpu ? kSpillSlowdown : 1;
  return slowdown * estimate_of(slowed, device);
}

Estimate stencil_estimate(const Work& work, const Conv& conv, const DeviceInfo& device) {
  return across_images_estimate(work, device) + memory_time(scattered_image_seconds(conv, device));
}

double stencil_seconds(const Work& work, const Conv& conv, int64_t splits, const DeviceInfo& device) {
  return stencil_estimate(work, conv, device).seconds + split_sum_seconds(conv.result(), splits, device);
}

bool is_channels_last(const Tensor& tensor) {
  const Dim& channels = tensor.dims[kChannel];
  return channels.size > 1 && channels.stride == 1 && !channels.stride_varies;
}

bool is_images_last(const Tensor& tensor) {
  const Dim& images = tensor.dims[kOuter];
  return images.size > 1 && images.stride == 1 && !images.stride_varies;
}

bool Stencil::has_depth() const {
  const bool varies = dynamic && source.dims[kDepth].size_varies;
  return varies || source.dims[kDepth].size > 1 || depth.rows > 1 || depth.terms > 1 || depth.origin != 0;
}

int Stencil::source_vector(int dim, int64_t count) const {
  return (dynamic && dim != kChannel) || (repeats && dim >= kDepth) ? 1 : vector_along(source, dim, count);
}

int Stencil::result_vector(int dim, int64_t count) const {
  return dynamic && dim != kChannel ? 1
                                    : std::min(vector_along(result, dim, count), vector_along(residual, dim, count));
}

int even_shares(int64_t parts, int64_t wanted, const Conv& conv) {
  const int64_t most = std::clamp<int64_t>(wanted, 1, kMostShares);
  return conv.dynamic ? static_cast<int>(most) : even_tile(std::max<int64_t>(parts, 1), most);
}

int even_splits(int64_t parts, int64_t wanted, const Conv& conv) {
  return even_shares(parts, std::min(wanted, most_splits(conv, conv.w)), conv);
}

Footprint footprint_of(double group_size, double registers, double local_bytes) {
  const auto bounded = [](double value) { return static_cast<int>(std::min(value, 1e9)); };
  return {bounded(group_size), bounded(registers), bounded(local_bytes)};
}

Footprint with_least_registers(Footprint footprint) {
  footprint.registers = std::max(footprint.registers, kLeastRegisters);
  return footprint;
}

}  // namespace clconv::core
