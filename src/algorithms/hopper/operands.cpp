#include "algorithms/hopper/operands.hpp"

#include <algorithm>
#include <utility>

#include "algorithms/common/axes.hpp"
#include "algorithms/common/refusal.hpp"
#include "algorithms/common/shift.hpp"

namespace clconv::core::hopper {
namespace {

constexpr int64_t kMapAlignment = 16;
constexpr int64_t kLongestStride = int64_t{1} << 39;
constexpr int64_t kLongestAxis = int64_t{1} << 30;

bool can_transpose(Type type) { return bytes_of(type) == 2; }

Conv with_merged_pixels(Conv conv) {
  if (conv.dynamic || !std::ranges::all_of(conv.axes, is_pointwise)) return conv;
  for (const int dim : {kHeight, kDepth}) merge_axes(conv, dim, kWidth);
  if (!conv.prologue.affine) merge_axes(conv, kOuter, kWidth);
  return conv;
}

bool is_flat(const Conv& conv) {
  const Dim& height = conv.y.dims[kHeight];
  return height.size == 1 && !(conv.dynamic && height.size_varies) && conv.height().filter == 1;
}

}  // namespace

Conv reshaped(const Conv& conv) {
  if (is_shifted(conv) || conv.pixel_shuffle > 1) return conv;
  Conv result = with_merged_pixels(conv);
  const bool rows_in_any_order = conv.pass == Pass::bwd_weights || conv.result().dims[kChannel].stride == 1;
  if (is_flat(result) || (rows_in_any_order && conv.height().filter == 1 && conv.width().filter > 1)) {
    swap_axes(result, kHeight, kWidth);
  }
  return result;
}

Conv reshaped_as_planes(const Conv& conv) {
  Conv result = with_merged_pixels(conv);
  if (is_flat(result) && conv.width().filter > 1) swap_axes(result, kHeight, kWidth);
  return result;
}

std::optional<int> contiguous_axis(const Tensor& tensor) {
  for (const int axis : {kWidth, kHeight}) {
    if (tensor.dims[axis].stride == 1 && tensor.dims[axis].size > 1) return axis;
  }
  return {};
}

bool is_mappable(const GroupTensor& tensor, int contiguous, bool dynamic) {
  const auto fits = [&](int64_t stride) {
    return stride * bytes_of(tensor.type) % kMapAlignment == 0 && stride < kLongestStride / bytes_of(tensor.type);
  };
  for (int index = 0; index < kDims; ++index) {
    const Dim& dim = tensor.dims[index];
    const bool moves = dim.size != 1 || (dynamic && dim.size_varies);
    if (index == contiguous && (dim.size_varies || dim.stride_varies)) return false;
    if (index == contiguous ? (moves || tensor.group_stride.value != 0) && dim.stride != 1
                            : moves && !fits(dim.stride)) {
      return false;
    }
  }
  return tensor.align >= kMapAlignment && fits(tensor.group_stride.value);
}

bool has_mappable_runs(GroupTensor tensor, int along) {
  Dim& dim = tensor.dims[along];
  dim.size_varies = dim.stride_varies = false;
  return dim.size > 1 && is_mappable(tensor, along, false);
}

bool subpixels_are_mappable(const Tensor& shuffled, int64_t side, bool dynamic) {
  return is_mappable({shuffled, {}}, kChannel, dynamic) && shuffled.dims[kWidth].stride <= kLongestAxis / side;
}

bool factor_along_columns(const Correlation& sum, bool dynamic) {
  return sum.taps_are_rows || sum.shuffle.is_in(Pass::bwd_data) || !is_mappable(sum.factor, kChannel, dynamic);
}

bool source_is_addressable(const Correlation& sum, bool dynamic) {
  if (sum.shuffle.is_in(Pass::bwd_data)) return subpixels_are_mappable(sum.shuffle.y, sum.shuffle.side, dynamic);
  return is_mappable(sum.source, sum.taps_are_rows ? kOuter : kChannel, dynamic);
}

bool factor_is_addressable(const Correlation& sum, bool dynamic) {
  if (sum.shuffle.is_in(Pass::bwd_weights)) return subpixels_are_mappable(sum.shuffle.y, sum.shuffle.side, dynamic);
  return !factor_along_columns(sum, dynamic) ||
         (can_transpose(sum.factor.type) && is_mappable(sum.factor, kOuter, dynamic));
}

bool is_folded(const Conv& conv) {
  if (conv.pass != Pass::bwd_data || conv.pad_mode == PadMode::zeros) return false;
  const auto keeps_size = [](const Axis& axis) {
    return axis.in == axis.out && axis.stride == 1 && axis.upsample == 1 && std::min(axis.pad, axis.pad_end) >= 0;
  };
  return conv.pad_mode != PadMode::circular || conv.pixel_shuffle > 1 || conv.dynamic ||
         !std::ranges::all_of(conv.axes, keeps_size);
}

bool is_amended(const Conv& conv) {
  return (conv.pad_mode != PadMode::zeros && !is_folded(conv)) || conv.prologue.is_present();
}

void require_supported(const Conv& conv, const DeviceInfo& device) {
  require_path(device, Path::nvidia_wgmma);
  require_path(device, Path::nvidia_large_local);
  if (conv.pixel_shuffle > 1) require_path(device, Path::nvidia_subpixels);
  if (is_amended(conv) || is_folded(conv)) require_path(device, Path::nvidia_amend);
  const Type type = conv.operand_type();
  require(!is_shifted(conv) || (conv.pass == Pass::fwd && bytes_of(type) == 2),
          "takes shift convolution only in fwd, in f16 and bf16");
  require(type != Type::f32 || conv.math == Math::tf32, "takes f32 only with math=tf32");

  const Correlation sum = correlation_of(conv);
  require(!conv.prologue.is_present() || (bytes_of(type) == 2 && !is_shifted(conv)),
          "takes in_affine and in_act only in f16 and bf16, and in no shift convolution");
  const int64_t channels = sum.groups * (sum.taps_are_rows ? sum.row_channels() : sum.term_channels());
  require(!is_amended(conv) || channels * bytes_of(type) % kMapAlignment == 0,
          "takes pad_mode, in_affine and in_act only where the input's channels are a multiple of 16 bytes");
  require(can_transpose(type) || !sum.shuffle.is_in(Pass::bwd_data), "takes pixel_shuffle with tf32 only in fwd");
  for (const CorrelationAxis& axis : sum.axes) {
    require(!sum.taps_are_rows || axis.divisor == 1, "takes no upsampled input in bwd-weights");
    const int64_t pixel_step = sum.taps_are_rows ? axis.term_step : axis.phase_row_step();
    require(std::max(pixel_step, axis.divisor) <= kLargestStep, "takes strides of up to ", kLargestStep);
  }
}

}  // namespace clconv::core::hopper
