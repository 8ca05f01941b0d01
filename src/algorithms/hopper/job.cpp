#include "algorithms/hopper/job.hpp"

#include <algorithm>

#include "algorithms/common/axes.hpp"
#include "algorithms/common/cost_model.hpp"
#include "algorithms/common/input.hpp"
#include "algorithms/common/refusal.hpp"
#include "algorithms/common/shift.hpp"
#include "algorithms/hopper/operands.hpp"
#include "algorithms/hopper/shuffle.hpp"

namespace clconv::core::hopper {
namespace {

constexpr int kFoldedVector = 8;    // columns that a part which meets a padding mode stores at once
constexpr double kKeptShare = 0.6;  // of the cache: tensors up to this size all stay in it

/// A part past the last column would land on the next group's channels.
bool has_own_boxes(const Correlation& sum) { return sum.groups == 1 || sum.columns() % kPartColumns == 0; }

bool result_is_mappable(const Correlation& sum, bool dynamic) {
  if (sum.taps_are_rows || bytes_of(sum.result.type) != 2) return false;
  if (const Shuffle& shuffle = sum.shuffle; shuffle.is_in(Pass::fwd)) {
    return makes_subpixel_boxes(shuffle) && subpixels_are_mappable(shuffle.y, shuffle.side, dynamic) &&
           subpixels_are_mappable(shuffle.residual, shuffle.side, dynamic);
  }
  return has_own_boxes(sum) && is_mappable(sum.result, kChannel, dynamic) &&
         is_mappable(sum.residual, kChannel, dynamic);
}

std::optional<int> result_runs(const Job& job) {
  const Correlation& sum = job.sum;
  const std::optional<int> axis = contiguous_axis(sum.result);
  if (!axis || sum.taps_are_rows || sum.shuffle.is_present() || job.fold.is_present() || !has_own_boxes(sum)) return {};
  const bool is_dense = sum.axes.at(*axis - kDepth).row_period() == 1;
  const bool is_mapped = has_mappable_runs(sum.result, *axis) && has_mappable_runs(sum.residual, *axis);
  return is_dense && is_mapped && !job.conv.dynamic ? axis : std::nullopt;
}

/// The phases of the width count fastest, so those of the height pair up only where the width has none.
bool result_has_pairs(const Job& job) {
  const Correlation& sum = job.sum;
  const std::optional<int> axis = contiguous_axis(sum.result);
  if (!axis || job.conv.dynamic || sum.shuffle.is_present() || job.fold.is_present()) return false;
  const auto takes_pairs = [&](const GroupTensor& tensor) {
    return vector_along(tensor, *axis, 2) == 2 && tensor.group_stride.value % 2 == 0;
  };
  return sum.axes.at(*axis - kDepth).row_period() == 2 && (axis == kWidth || sum.axes[2].row_period() == 1) &&
         takes_pairs(sum.result) && takes_pairs(sum.residual);
}

bool has_runs_along(const Correlation& sum, int dim) {
  return has_mappable_runs(sum.source, dim) && (!sum.taps_are_rows || has_mappable_runs(sum.factor, dim));
}

/// In bwd-weights, the images are terms too.
bool has_runs_of_images(const Correlation& sum) { return sum.taps_are_rows && has_runs_along(sum, kChannel); }

bool has_planar_operands(const Conv& conv) {
  const Correlation sum = correlation_of(conv);
  if (source_is_addressable(sum, conv.dynamic)) return false;
  return has_runs_of_images(sum) ||
         (contiguous_axis(sum.source) && (!sum.taps_are_rows || contiguous_axis(sum.factor)));
}

void take_as_planes(Job& job, const DeviceInfo& device) {
  const Conv& conv = job.conv;
  require_path(device, Path::nvidia_planes);
  require(!conv.dynamic && !is_shifted(conv) && conv.pixel_shuffle == 1 && conv.pad_mode == PadMode::zeros &&
              !conv.prologue.is_present(),
          "takes planar operands with no dynamic=1, shift, pixel_shuffle, pad_mode, in_affine or in_act");
  require(conv.x.elements() > 0 && conv.y.elements() > 0, "takes no empty planar tensor");
  job.conv = reshaped_as_planes(conv);
  job.sum = correlation_of(job.conv);
  const Correlation& sum = job.sum;
  require(sum.taps_are_rows || factor_is_addressable(sum, false),
          "needs a filter with contiguous channels (for tf32, those that are summed), in multiples of 16 bytes");
  job.is_planar = true;
  if (has_runs_of_images(sum)) job.source_runs = kChannel;
  const bool needs_no_turning = sum.taps_are_rows || job.element_bytes() == 2;  // or wgmma does it
  if (needs_no_turning && std::ranges::all_of(conv.axes, is_pointwise) && has_runs_along(sum, kWidth))
    job.source_runs = kWidth;
}

void take_as_pixels(Job& job) {
  const bool folds = is_folded(job.conv);
  job.conv = reshaped(job.conv);
  if (folds) {
    job.fold = pad_fold_of(job.conv);
    job.conv = with_padding_as_image(job.conv);
  }
  job.sum = correlation_of(job.conv);
  require(job.element_bytes() == 2 || !job.sum.taps_are_rows,
          "takes tf32 in bwd-weights only from planar tensors, since wgmma cannot transpose it");
  require(source_is_addressable(job.sum, job.conv.dynamic) && factor_is_addressable(job.sum, job.conv.dynamic),
          "needs operands with contiguous channels (for tf32, those that are summed), and with offsets and other "
          "strides that are multiples of 16 bytes");
}

/// Where the tensors do not fit into the cache together, the largest goes if the others then fit. A result goes only if
/// it could not stay for the next layer anyway.
Streams streams_of(const Job& job, const DeviceInfo& device) {
  const double room = kKeptShare * product(device.cache_bytes), all = tensor_bytes(job.conv);
  if (job.conv.dynamic || all <= room) return {};
  const auto bytes = [&](const Tensor& tensor) {
    return product(tensor.elements(), job.sum.groups, bytes_of(tensor.type));
  };
  const double source = bytes(job.sum.source), factor = bytes(job.sum.factor), result = bytes(job.sum.result);
  if (result > room) return {.result = true};
  if (source >= std::max(factor, result)) return {.source = factor + result <= room};
  return {.factor = factor >= result && source + result <= room};
}

}  // namespace

bool takes_spaced_halo(const Job& job) {
  const CorrelationAxis& height = job.sum.axes[1];
  return job.sum.taps_are_rows && height.term_step == 1 && height.row_step > 1 && height.row_step <= kLargestStep &&
         !job.conv.dynamic && !job.is_planar && !is_amended(job.conv);
}

bool has_one_filter(const Job& job) { return !job.sum.taps_are_rows && job.sum.groups == 1 && job.sum.phases() == 1; }

std::optional<int64_t> doubling_taps(const Job& job) {
  const Conv& conv = job.conv;
  const CorrelationAxis& width = job.sum.axes[2];
  const int64_t row_step = width.phase_row_step(), term_step = std::abs(width.phase_term_step());
  const bool is_plain = !job.is_planar && !is_shifted(conv) && !is_amended(conv) && !job.fold.is_present() &&
                        !job.sum.shuffle.is_present();
  if (!is_plain || job.sum.taps_are_rows || conv.math == Math::strict || 2 * job.sum.columns() > kPartColumns)
    return {};
  if (row_step % term_step != 0 || 2 * std::max(row_step, width.row_period()) > kLargestStep) return {};
  const int64_t taps = row_step / term_step;
  return taps * width.term_period() < width.terms ? std::optional(taps) : std::nullopt;
}

Job job_of(const Conv& conv, const DeviceInfo& device) {
  require_supported(conv, device);
  Job job{.conv = conv, .local_bytes = device.large_local_bytes};
  if (has_planar_operands(conv)) {
    take_as_planes(job, device);
  } else {
    take_as_pixels(job);
  }
  job.factor_along_columns = factor_along_columns(job.sum, conv.dynamic);
  job.sum.shuffle.run = shuffle_run(job);
  job.result_is_mappable = result_is_mappable(job.sum, conv.dynamic);
  if (!job.result_is_mappable && device.can_use(Path::nvidia_planes)) job.result_runs = result_runs(job);
  job.result_has_pairs = result_has_pairs(job);
  job.result_vector = element_vector(job.sum);
  job.streams = streams_of(job, device);
  require(!job.fold.is_present() || (job.result_is_mappable && job.sum.columns() % kFoldedVector == 0),
          "takes pad_mode in bwd-data only for a 16-bit result with contiguous channels, in multiples of 16 bytes");
  return job;
}

}  // namespace clconv::core::hopper
