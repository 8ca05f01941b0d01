#include "algorithms/common/portion.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "algorithms/common/correlation.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

/// Keeps a range of one dimension. Those of other portions start a multiple of `step` away.
void narrow(Tensor& tensor, int dim, int64_t first, int64_t size, int64_t step) {
  const int64_t stride_bytes = tensor.dims[dim].stride * bytes_of(tensor.type);
  tensor.dims[dim].size = size;
  tensor.workspace_offset += first * stride_bytes;
  tensor.align = std::gcd(tensor.align, step * stride_bytes);
}

/// The tensor whose rows are shared out, and the one whose bands overlap.
Tensor& divided_tensor(Conv& conv) { return conv.pass == Pass::bwd_data ? conv.x : conv.y; }
Tensor& overlapping_tensor(Conv& conv) { return conv.pass == Pass::bwd_data ? conv.y : conv.x; }

void narrow_divided(Conv& conv, int dim, int64_t first, int64_t size, int64_t step) {
  narrow(divided_tensor(conv), dim, first, size, step);
  if (conv.pass == Pass::bwd_weights) return;
  narrow(conv.residual, dim, first, size, step);
  conv.result().align = conv.residual.align = std::min(conv.result().align, conv.residual.align);
}

/// A band's padding is all zeros, and its rows are counted plainly.
bool has_bands(const Conv& conv, const Axis& axis) {
  return conv.op == Op::conv && conv.pad_mode == PadMode::zeros && conv.pixel_shuffle == 1 && axis.upsample == 1 &&
         axis.nearest == 1;
}

/// Nothing but the three tensors and the residual may depend on the channel.
bool has_channel_slices(const Conv& conv) {
  const Epilogue& epilogue = conv.epilogue;
  return conv.pass == Pass::bwd_data && conv.op == Op::conv && !epilogue.bias && !epilogue.scales &&
         epilogue.act.kind != Activation::prelu && !conv.prologue.affine && !conv.zero_points.is_present() &&
         (conv.groups == 1 || conv.pixel_shuffle == 1);
}

}  // namespace

Portions::Portions(const Conv& conv, int64_t wanted) : conv_(conv) {
  if (wanted == 1 || conv.dynamic || conv.x.elements() == 0 || conv.y.elements() == 0) return;
  batches_ = std::min(wanted, conv.n);
  if (wanted > batches_) plan_slices(ceil_div(wanted, batches_));
}

void Portions::plan_slices(int64_t wanted) {
  constexpr int64_t kFewestRows = 8;  // of a band, against which its overlap is small
  constexpr int64_t kFewestGranules = 4, kLargestGranule = 64;
  int64_t period = 1;
  for (int index = 0; index < 3 && extent_ < wanted * kFewestRows; ++index) {
    const CorrelationAxis axis = sliding_axis(conv_, index);
    if (!has_bands(conv_, conv_.axes[index]) || axis.rows <= extent_) continue;
    dim_ = kDepth + index;
    extent_ = axis.rows;
    period = axis.divisor;  // so that all bands have the same phases
  }
  if (dim_ == kChannel && has_channel_slices(conv_)) extent_ = conv_.groups > 1 ? conv_.groups : conv_.c;

  // Round numbers keep the vectors. Channels need those more than equal shares.
  const int64_t granules = dim_ == kChannel ? wanted : wanted * kFewestGranules;
  const int64_t most = std::clamp<int64_t>(extent_ / period / granules, 1, kLargestGranule);
  granule_ = period * static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(most)));
  slices_ = std::min(wanted, ceil_div(extent_, granule_));
}

Portions::Range Portions::share_of(int64_t things, int64_t shares, int64_t index) {
  const int64_t each = things / shares, larger = things % shares;
  return {index * each + std::min(index, larger), each + (index < larger ? 1 : 0)};
}

Portions::Range Portions::slice_at(int64_t index) const {
  const auto [first, size] = share_of(ceil_div(extent_, granule_), slices_, index);
  return {first * granule_, std::min(size * granule_, extent_ - first * granule_)};
}

Portion Portions::at(int64_t index) const {
  Conv conv = conv_;
  const Range images = share_of(conv.n, batches_, index / slices_);
  if (batches_ > 1) {
    conv.n = images.size;
    narrow_divided(conv, kOuter, images.first, images.size, 1);
    narrow(overlapping_tensor(conv), kOuter, images.first, images.size, 1);
  }
  if (slices_ > 1 && dim_ == kChannel) take_channels(slice_at(index % slices_), conv);
  if (slices_ > 1 && dim_ != kChannel) take_rows(slice_at(index % slices_), conv);
  return {conv, images.first};
}

double Portions::multiple_of_first() const {
  return batches_ == 1 && slices_ == 1 ? 1
                                       : ratio(conv_.n, ceil_div(conv_.n, batches_)) * ratio(extent_, slice_at(0).size);
}

void Portions::take_rows(Range rows, Conv& conv) const {
  const CorrelationAxis sliding = sliding_axis(conv, dim_ - kDepth);
  CorrelationAxis band = sliding;
  band.origin += rows.first * sliding.row_step;
  const auto [begin, end] = band.window(rows.size, 0, sliding.terms);

  // A band that reads only padding keeps one row, which it does not meet.
  Tensor& source = overlapping_tensor(conv);
  const int64_t size = source.dims[dim_].size, first = std::clamp<int64_t>(begin, 0, size - 1);
  const Range read = {first, std::clamp(end, first + 1, size) - first};
  narrow(source, dim_, read.first, read.size, 1);
  narrow_divided(conv, dim_, rows.first, rows.size, granule_);

  const Range &in = conv.pass == Pass::bwd_data ? rows : read, &out = conv.pass == Pass::bwd_data ? read : rows;
  Axis& axis = conv.axes.at(dim_ - kDepth);
  axis.in = in.size;
  axis.out = out.size;
  axis.pad += in.first - out.first * axis.stride;
  axis.pad_end = (axis.out - 1) * axis.stride + axis.reach() - axis.pad - axis.in;
}

void Portions::take_channels(Range range, Conv& conv) const {
  const auto [first, size] = range;
  const int64_t c = conv.groups > 1 ? conv.group_c() : 1, k = conv.group_k();
  conv.constant_w = false;  // one prepared filter cannot serve them all
  conv.c = size * c;
  narrow_divided(conv, kChannel, first * c, size * c, granule_ * c);
  if (conv.groups == 1) return narrow(conv.w, kChannel, first, size, granule_);
  conv.groups = size;
  conv.k = size * k;
  narrow(conv.y, kChannel, first * k, size * k, granule_ * k);
  narrow(conv.w, kOuter, first * k, size * k, granule_ * k);
}

}  // namespace clconv::core
