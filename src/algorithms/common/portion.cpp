#include "algorithms/common/portion.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "algorithms/common/correlation.hpp"
#include "algorithms/common/workspace.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

constexpr int64_t kLargestGranule = 64;

/// A power of two within an equal share, which keeps vectors aligned.
int64_t round_share(int64_t things, int64_t shares) {
  const int64_t share = std::clamp<int64_t>(things / shares, 1, kLargestGranule);
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(share)));
}

/// Keeps a range of one dimension. Those of other portions start a multiple of `step` away.
void narrow(Tensor& tensor, int dim, int64_t first, int64_t size, int64_t step) {
  const int64_t stride_bytes = tensor.dims[dim].stride * bytes_of(tensor.type);
  tensor.dims[dim].size = size;
  tensor.byte_offset += first * stride_bytes;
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

/// A band's padding is all zeros.
bool has_bands(const Conv& conv, int index) {
  return conv.op == Op::conv && conv.pad_mode == PadMode::zeros && conv.axes.at(index).upsample == 1;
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
  for (int index = 0; index < 3 && extent_ < wanted * kFewestRows; ++index) {
    if (has_bands(conv_, index) && sliding_axis(conv_, index).rows > extent_) plan_bands(index, wanted);
  }
  if (dim_ == kChannel && has_channel_slices(conv_)) {
    extent_ = conv_.groups > 1 ? conv_.groups : conv_.c;
    granule_ = round_share(extent_, wanted);
    slices_ = std::min(wanted, ceil_div(extent_, granule_));
  }

  // One configuration serves all bands, and those of Hopper's weight gradient must divide the height.
  const bool is_uneven = dim_ == kHeight && extent_ != slices_ * granule_;
  if (is_uneven && conv_.pass == Pass::bwd_weights && has_bands(conv_, 2) &&
      conv_.width().out >= wanted * kLargestGranule) {
    plan_bands(2, wanted);
  }
}

void Portions::plan_bands(int index, int64_t wanted) {
  constexpr int64_t kFewestGranules = 4;  // of a band, so that the bands are about equal
  const CorrelationAxis axis = sliding_axis(conv_, index);
  const int64_t period = axis.divisor;  // so that all bands have the same phases
  dim_ = kDepth + index;
  extent_ = axis.rows;
  for (slices_ = wanted; slices_ <= std::min(wanted + wanted / 2, kMostTurns / batches_); ++slices_) {
    granule_ = extent_ / slices_;
    if (extent_ % (slices_ * period) == 0) return;
  }
  granule_ = period * round_share(extent_ / period, wanted * kFewestGranules);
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
  if (slices_ > 1) {
    conv.constant_w = false;  // a prepared filter may depend on the channels and the padding
    if (dim_ == kChannel) take_channels(slice_at(index % slices_), conv);
    if (dim_ != kChannel) take_rows(slice_at(index % slices_), conv);
  }
  return {conv, images.first};
}

int64_t Portions::widest() const {
  int64_t widest = 0, most = 0;
  for (int64_t index = 0; index < slices_; ++index) {
    Conv conv = at(index).conv;
    const int64_t elements = overlapping_tensor(conv).elements();
    if (elements > most) widest = index;
    most = std::max(most, elements);
  }
  return widest;
}

double Portions::multiple_of_first() const {
  return batches_ == 1 && slices_ == 1 ? 1
                                       : ratio(conv_.n, ceil_div(conv_.n, batches_)) * ratio(extent_, slice_at(0).size);
}

void Portions::take_rows(Range rows, Conv& conv) const {
  Axis& axis = conv.axes.at(dim_ - kDepth);
  const bool to_data = conv.pass == Pass::bwd_data;

  // The sums count each of the positions that `nearest` makes of a row of x.
  const int64_t row_positions = to_data ? axis.nearest : 1, read_positions = to_data ? 1 : axis.nearest;
  CorrelationAxis band = sliding_axis(conv, dim_ - kDepth);
  band.origin += rows.first * row_positions * band.row_step;
  const auto [begin, end] = band.window(rows.size * row_positions, 0, band.terms);

  // A band that reads only padding keeps one row, which it does not meet.
  const int64_t size = to_data ? axis.out : axis.in;
  const int64_t first = std::clamp<int64_t>(begin / read_positions, 0, size - 1);
  const Range read = {first, std::clamp(ceil_div(end, read_positions), first + 1, size) - first};
  const Range in = to_data ? rows : read, out = to_data ? read : rows;

  const int64_t side = dim_ == kDepth ? 1 : conv.pixel_shuffle;
  const int64_t divided_side = to_data ? 1 : side, read_side = to_data ? side : 1;
  narrow_divided(conv, dim_, rows.first * divided_side, rows.size * divided_side, granule_ * divided_side);
  narrow(overlapping_tensor(conv), dim_, read.first * read_side, read.size * read_side, read_side);

  axis.in = in.size;
  axis.out = out.size;
  axis.pad += in.first * axis.nearest - out.first * axis.stride;
  axis.pad_end = (axis.out - 1) * axis.stride + axis.reach() - axis.pad - axis.repeated();
}

void Portions::take_channels(Range range, Conv& conv) const {
  const auto [first, size] = range;
  const int64_t c = conv.groups > 1 ? conv.group_c() : 1, k = conv.group_k();
  conv.c = size * c;
  narrow_divided(conv, kChannel, first * c, size * c, granule_ * c);
  if (conv.groups == 1) return narrow(conv.w, kChannel, first, size, granule_);
  conv.groups = size;
  conv.k = size * k;
  narrow(conv.y, kChannel, first * k, size * k, granule_ * k);
  narrow(conv.w, kOuter, first * k, size * k, granule_ * k);
}

}  // namespace clconv::core
