#include "algorithms/igemm/shift.hpp"

#include <algorithm>

#include "algorithms/common/output.hpp"
#include "algorithms/common/refusal.hpp"
#include "algorithms/common/shift.hpp"
#include "algorithms/igemm/cost.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::igemm {
namespace {

constexpr int kItemImages = 4;
constexpr int kGatherGroupSize = 256;
constexpr double kGatherInstructions = 200;  // of a work-item
constexpr double kGatherLatencies = 2;       // for the shift, and then for the sums

// For a wave's worth of elements.
constexpr double kGatherClocks = 5;  // from a halo, or one by one from the tensor
constexpr double kShiftedStoreClocks = 4;

int64_t gather_items(const Conv& conv) {
  return ceil_div(conv.n, kItemImages) * conv.c * conv.height().in * conv.width().in;
}

/// As (w, h, channel, n).
constexpr std::array kGatherDims = {kWidth, kHeight, kChannel, kOuter};

Value4 gather_strides(const Tensor& tensor) {
  Value4 strides;
  std::ranges::transform(kGatherDims, strides.begin(), [&](int dim) { return stride_of(tensor.dims[dim]); });
  return strides;
}

/// The places in kGatherDims of a tensor's dimensions.
std::vector<int64_t> fastest_first(const Tensor& tensor) {
  std::vector<int64_t> places;
  for (const int dim : tensor.order()) {
    if (dim != kDepth) places.insert(places.begin(), std::ranges::find(kGatherDims, dim) - kGatherDims.begin());
  }
  return places;
}

}  // namespace

bool needs_gather(const Conv& conv) {
  return is_shifted(conv) && conv.edge == Edge::keep && conv.pass == Pass::bwd_data;
}

Conv plan_gather(const Conv& conv, Recipe& recipe) {
  require(!conv.dynamic, "needs a workspace that grows with the image, which dynamic=1 forbids");
  Conv plain = conv;
  plain.op = Op::conv;
  plain.edge = Edge::zero;
  for (int index = 0; index < 3; ++index) {
    const int64_t pixels = conv.axes[index].out;
    plain.axes[index] = {.in = pixels, .out = pixels};
    plain.x.dims[kDepth + index].size = pixels;
  }
  plain.x = plain.x.packed(conv.x.order());
  plain.x.type = sum_type(conv.operand_type());
  plain.x.role = Role::workspace;
  plain.x.align = kWorkspaceAlignment;
  plain.x.byte_offset = recipe.reserve(plain.x.bytes());
  plain.residual = plain.x;
  plain.epilogue = plain_output(plain.x).epilogue;
  plain.workspace_limit = std::max<int64_t>(conv.workspace_limit - round_up(plain.x.bytes(), kWorkspaceAlignment), 0);
  return plain;
}

void append_gather(const Conv& conv, const Tensor& sums, const DeviceInfo& device, Recipe& recipe) {
  KernelBuilder kernel = start_kernel("gather", "igemm/gather.cl", conv, device);
  kernel.size("BATCH", conv.n);
  kernel.define("ITEM_IMAGES", kItemImages);
  kernel.define("FASTEST_FIRST", join(fastest_first(conv.x), ", "));
  kernel.define("OUTPUT_STEPS", {Value{conv.width().stride}, Value{conv.height().stride}, Value{1}, Value{1}});
  kernel.define("SUM_STRIDES", gather_strides(sums));
  kernel.define("RESULT_STRIDES", gather_strides(conv.x));
  kernel.define("RESIDUAL_STRIDES", gather_strides(conv.residual));
  add_buffer(sums, kernel);
  describe_shifts(conv, kernel);
  add_output(output_of(conv), kernel);
  const int group_size = std::min(kGatherGroupSize, device.max_group_size);
  kernel.launch(recipe, ceil_div(gather_items(conv), group_size), group_size, gather_estimate(conv, device));
}

Estimate gather_estimate(const Conv& conv, const DeviceInfo& device) {
  const double bytes = product(conv.x.elements(), sizeof(float) + bytes_of(conv.x.type));
  return estimate_of({.groups = ratio(gather_items(conv), kGatherGroupSize),
                      .footprint = {kGatherGroupSize},
                      .busy_clocks = kGatherInstructions * kGatherGroupSize * device.vector_floats / device.unit_fmas,
                      .waiting_clocks = device.is_cpu ? 0 : kGatherLatencies * kLoadLatencyClocks,
                      .cache_bytes = bytes,
                      .memory_bytes = bytes},
                     device);
}

std::vector<Tiling> tilings_for(const View& view, std::vector<Tiling> tilings) {
  if (view.halo == 0) return tilings;
  for (Tiling tiling : std::vector(tilings)) {
    tiling.stages = 2;
    if (std::ranges::find(tilings, tiling) == tilings.end()) tilings.push_back(tiling);
  }
  return tilings;
}

double shift_seconds(const Conv& conv, const View& view, const GroupLayout& layout, const DeviceInfo& device) {
  double clocks = 0;
  if (layout.shifting || (view.shifted == Shifted::source && layout.a.vector == 1)) {
    clocks = kGatherClocks * product(tile_count(view.sum, layout.tiling), layout.tiling.tile_m, view.sum.phase_terms());
  }
  if (view.shifted == Shifted::result) clocks = kShiftedStoreClocks * ratio(conv.x.elements(), layout.store_vector);
  return clocks / product(device.wave_size, device.compute_units, device.clock_hz);
}

}  // namespace clconv::core::igemm
