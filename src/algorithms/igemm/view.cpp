#include "algorithms/igemm/view.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <vector>

#include "algorithms/common/cost_model.hpp"
#include "algorithms/common/input.hpp"
#include "algorithms/common/refusal.hpp"
#include "algorithms/common/shift.hpp"
#include "base/arithmetic.hpp"
#include "base/text.hpp"

namespace clconv::core::igemm {
namespace {

constexpr int64_t kHaloStep = 16, kLargestHalo = 128;

/// One digit of a GEMM index, as one tensor sees it.
struct Digit {
  Value extent, stride;
  bool plain = true;  // it has no phases, and never leads into the padding
  int64_t scatter = 1;
  bool is_channel = false;
};

/// The digits that count, fastest first.
using Index = std::vector<Digit>;

/// Finds vectors in one tensor. For a dynamic problem it relies on nothing that varies.
class Walk {
 public:
  Walk(const GroupTensor& tensor, const Correlation& sum, bool dynamic)
      : tensor_(tensor), sum_(sum), dynamic_(dynamic) {
    for (const Dim& dim : tensor.dims) {
      if (dim.size_varies && !dim.stride_varies) granule_ = std::gcd(granule_, dim.stride);
    }
    alignment_ = std::min<int64_t>(tensor.align, kVectorBytes) / bytes_of(tensor.type);
    start_at(tensor.group_stride);
  }

  /// Notes an offset that every vector's start includes.
  void start_at(Value offset) { alignment_ = std::gcd(alignment_, known_factor(offset)); }

  /// Notes that each channel has its own place in the window, so no vector may cross channels or run along its axes.
  void shift_within(const std::array<int64_t, 3>& window) {
    for (int axis = 0; axis < 3; ++axis) {
      window_[axis] = window[axis];
      if (window[axis] > 1) start_at(stride_of(tensor_.dims[kDepth + axis]));
    }
  }

  /// Notes that any position of a padded axis may be read.
  void repeat_padding() {
    for (int axis = 0; axis < 3; ++axis) {
      if (sum_.axes[axis].padded) start_at(stride_of(tensor_.dims[kDepth + axis]));
    }
  }

  /// Notes that a vector must run along a channel digit alone, or keep to one value of it.
  void keep_channels_apart() { keeps_channels_apart_ = true; }

  /// Notes that `dim` is k, which a shuffle counts in these digits.
  void split(int dim, Index digits) { split_dim_ = dim, split_digits_ = std::move(digits); }

  Index channels(int dim) const { return counting(dim == split_dim_ ? split_digits_ : Index{channel_digit(dim)}); }

  /// An index whose spatial digits have the extents of `shape`, and step through the tensor as `step_of` says.
  Index index(int channel_dim, bool channel_first, const Tensor& shape, int64_t (CorrelationAxis::*step_of)() const,
              bool is_source) {
    Index digits;
    for (int axis = 2; axis >= 0; --axis) {
      const CorrelationAxis& along = sum_.axes[axis];
      const Dim& dim = tensor_.dims[kDepth + axis];
      if (along.divisor > 1) start_at(stride_of(dim));
      if (is_source) start_at({along.origin * dim.stride, dim.stride_varies && along.origin != 0});
      digits.push_back({size_of(shape.dims[kDepth + axis]),
                        {(along.*step_of)() * dim.stride, dim.stride_varies},
                        along.divisor == 1 && window_[axis] == 1 && !(is_source && along.padded)});
    }
    const Index channel = channels(channel_dim);
    digits.insert(channel_first ? digits.begin() : digits.end(), channel.begin(), channel.end());
    return counting(digits);
  }

  Access access(const Index& mn, const Index& terms) const {
    const int along_mn = vector(mn, terms), along_k = vector(terms, mn);
    if (along_mn != along_k) {
      return {.along_k = along_k > along_mn,
              .vector = std::max(along_mn, along_k),
              .along_channel_digit = (along_k > along_mn ? terms : mn)[0].is_channel};
    }
    const bool terms_are_closer = spacing(terms) < spacing(mn);
    const Index& closer = terms_are_closer ? terms : mn;
    return {terms_are_closer, 1, spacing(closer) == 1 ? closer[0].scatter : spacing(closer)};
  }

  std::optional<Value> even_spacing(const Index& index) const {
    if (index.empty()) return Value{0};
    if (joined_digits(index, index[0].stride.value) < index.size()) return std::nullopt;
    return index[0].stride;
  }

 private:
  /// Neighbouring channels that are shifted apart share sectors no better than if they lay a window apart.
  Digit channel_digit(int dim) const {
    const int64_t places = dim == (sum_.taps_are_rows ? kOuter : kChannel) ? window_[1] * window_[2] : 1;
    return {size_of(tensor_.dims[dim]), stride_of(tensor_.dims[dim]), places == 1, places, true};
  }

  bool unknown(Value value) const { return dynamic_ && value.varies; }
  int64_t known_factor(Value value) const { return unknown(value) ? granule_ : value.value; }

  Index counting(Index digits) const {
    std::erase_if(digits, [&](const Digit& digit) { return digit.extent.value == 1 && !unknown(digit.extent); });
    return digits;
  }

  /// How many of the first digits make one run of elements that are `spacing` apart.
  size_t joined_digits(const Index& index, int64_t spacing) const {
    size_t count = 0;
    for (const Digit& digit : index) {
      if (!digit.plain || digit.stride.value != spacing || unknown(digit.extent) || unknown(digit.stride)) break;
      spacing *= digit.extent.value;
      ++count;
    }
    return count;
  }

  int vector(const Index& along, const Index& across) const {
    size_t joined = joined_digits(along, 1);
    if (keeps_channels_apart_ && joined > 1 && along[0].is_channel) joined = 1;
    if (keeps_channels_apart_ && joined > 1 && along[joined - 1].is_channel) --joined;
    int64_t run = 1, width = alignment_;
    for (size_t i = 0; i < along.size(); ++i) {
      if (i < joined) run *= along[i].extent.value;
      if (i >= joined) width = std::gcd(width, known_factor(along[i].stride));
    }
    for (const Digit& digit : across) width = std::gcd(width, known_factor(digit.stride));
    return static_cast<int>(std::gcd(width, run));
  }

  static int64_t spacing(const Index& index) {
    if (index.empty() || index[0].stride.varies) return std::numeric_limits<int64_t>::max();
    return std::abs(index[0].stride.value);
  }

  const GroupTensor& tensor_;
  const Correlation& sum_;
  bool dynamic_, keeps_channels_apart_ = false;
  int64_t granule_ = 0;  // every stride that varies is a multiple of this
  int64_t alignment_ = 1;
  std::array<int64_t, 3> window_ = {1, 1, 1};
  std::optional<int> split_dim_;
  Index split_digits_;
};

/// The digits of k in a shuffled tensor.
Index shuffled_digits(const Shuffle& shuffle, const Tensor& tensor) {
  const Value across = stride_of(tensor.dims[kWidth]), down = stride_of(tensor.dims[kHeight]);
  const Value channel = stride_of(tensor.dims[kChannel]);
  // Subpixels that are neighbours make only short vectors, far apart. Work-items do better side by side in the width.
  if (across.value == 1 && !across.varies) {
    return {{{shuffle.side}, down, false}, {{shuffle.side * shuffle.channels()}, across, false}};
  }
  return {{{shuffle.run}, channel},
          {{shuffle.side}, across},
          {{shuffle.side}, down},
          {{shuffle.channels() / shuffle.run}, {shuffle.run * channel.value, channel.varies}}};
}

/// And in w, whose `dim` they are.
void deal_filters(const Shuffle& shuffle, const Tensor& w, int dim, Walk& walk) {
  if (shuffle.run == 1) return;
  const int64_t stride = w.dims[dim].stride;
  walk.split(dim, {{{shuffle.run}, {shuffle.subpixels() * stride}}, {{shuffle.subpixels()}, {stride}}});
}

bool is_fastest(const Dim& dim) { return dim.stride == 1 && !dim.stride_varies && (dim.size > 1 || dim.size_varies); }

Access source_access(const View& view, const Conv& conv) {
  const Correlation& sum = view.sum;
  Walk walk(sum.source, sum, conv.dynamic);
  if (view.repeats) walk.repeat_padding();
  if (conv.prologue.affine) walk.keep_channels_apart();
  if (view.shifted == Shifted::source) walk.shift_within(view.window);
  if (sum.shuffle.is_in(Pass::bwd_data)) walk.split(kChannel, shuffled_digits(sum.shuffle, sum.shuffle.y));
  const Index rows = walk.index(kOuter, view.rows_channel_first, sum.result, &CorrelationAxis::phase_row_step, true);
  const Index terms =
      walk.index(kChannel, view.terms_channel_first, sum.factor, &CorrelationAxis::phase_term_step, true);
  Access access = walk.access(rows, terms);
  if (std::ranges::all_of(sum.axes, [](const auto& axis) { return axis.origin == 0 && axis.divisor == 1; })) {
    access.term_spacing = walk.even_spacing(terms);
    access.row_spacing = walk.even_spacing(rows);
  }
  return access;
}

Access factor_access(const View& view, bool dynamic) {
  const Correlation& sum = view.sum;
  Walk walk(sum.factor, sum, dynamic);
  if (sum.shuffle.is_in(Pass::bwd_weights)) {
    walk.split(kOuter, shuffled_digits(sum.shuffle, sum.shuffle.y));
  } else {
    deal_filters(sum.shuffle, sum.factor, sum.shuffle.is_in_columns() ? kOuter : kChannel, walk);
  }
  const Index terms = walk.index(kChannel, view.terms_channel_first, sum.factor, &CorrelationAxis::term_period, false);
  Access access = walk.access(walk.channels(kOuter), terms);
  access.term_spacing = walk.even_spacing(terms);
  return access;
}

/// `shuffled` is the same tensor as a Shuffle has it.
Access result_access(const View& view, const GroupTensor& tensor, const Tensor& shuffled, bool dynamic) {
  const Shuffle& shuffle = view.sum.shuffle;
  Walk walk(tensor, view.sum, dynamic);
  if (shuffle.is_in(Pass::fwd)) walk.split(kChannel, shuffled_digits(shuffle, shuffled));
  if (shuffle.is_in(Pass::bwd_weights)) deal_filters(shuffle, tensor, kChannel, walk);
  if (view.shifted == Shifted::result) walk.shift_within(view.window);
  const Index rows = walk.index(kOuter, view.rows_channel_first, tensor, &CorrelationAxis::row_period, false);
  return walk.access(rows, walk.channels(kChannel));
}

/// The taps of one phase that a guard has to tell apart.
int64_t guarded_taps(const View& view, int index) {
  const CorrelationAxis& axis = view.sum.axes[index];
  if (!axis.padded) return 0;
  if (view.shifted == Shifted::source) return view.window[index];
  return view.sum.taps_are_rows ? ceil_div(axis.rows, axis.row_period()) : ceil_div(axis.terms, axis.term_period());
}

/// Which digits of `shape` have an extent that the compiler knows.
Value4 constant_digits(const Correlation& sum, const Tensor& shape, int channel_dim) {
  const auto constant = [&](int axis) {
    return Value{sum.axes[axis].divisor == 1 && !shape.dims[kDepth + axis].size_varies ? 1 : 0};
  };
  return {constant(2), constant(1), constant(0), Value{shape.dims[channel_dim].size_varies ? 0 : 1}};
}

/// A shifted source is read as if the window were a filter with padding to match.
void add_shifts(const Conv& conv, View& view) {
  view.shifted = conv.pass == Pass::bwd_data ? Shifted::result : Shifted::source;
  view.keeps_edge = conv.edge == Edge::keep;
  for (int index = 0; index < 3; ++index) {
    view.window[index] = conv.axes[index].window;
    if (view.shifted == Shifted::result) continue;
    view.sum.axes[index].origin = -(view.window[index] / 2);
    view.sum.axes[index].padded = view.window[index] > 1;
  }
}

/// k is counted as y lies, unless the forward pass would lose its vectors of w by that.
void add_shuffle(const Conv& conv, View& view) {
  require(conv.pass == Pass::fwd || conv.groups == 1, "takes pixel_shuffle with groups only in fwd");
  if (conv.pass != Pass::fwd || !is_fastest(conv.w.dims[kOuter])) view.sum.shuffle = dealt_shuffle_of(conv);
}

const char* guard_file(const View& view) {
  if (view.keeps_edge) return "igemm/guard_edges.cl";
  if (view.repeats) return "igemm/guard_repeats.cl";
  if (std::ranges::none_of(view.sum.axes, &CorrelationAxis::padded)) return "igemm/guard_none.cl";
  return view.guards_by_mask ? "igemm/guard_masks.cl" : "igemm/guard_positions.cl";
}

void describe_input(const Conv& conv, const View& view, KernelBuilder& kernel) {
  describe_pad_mode(conv.pad_mode, kernel);
  add_prologue(conv, kernel);
  if (!conv.prologue.is_present()) return;
  const bool along_images = view.source.along_k == view.sum.taps_are_rows;
  kernel.define("VECTOR_IMAGES", view.source.along_channel_digit && along_images);
  kernel.define("VECTOR_CHANNELS", view.source.along_channel_digit && !along_images);
}

}  // namespace

View view_of(const Conv& conv) {
  View view;
  view.sum = correlation_of(conv);
  if (is_shifted(conv)) add_shifts(conv, view);
  if (conv.pixel_shuffle > 1) add_shuffle(conv, view);
  const Correlation& sum = view.sum;
  view.rows_channel_first = is_fastest(sum.source.dims[kOuter]);
  view.terms_channel_first = is_fastest(sum.source.dims[kChannel]) || is_fastest(sum.factor.dims[kChannel]) ||
                             (conv.pass == Pass::bwd_data && sum.shuffle.run > 1);

  // In bwd-weights a pixel's mask is made anew in every step, which pays only for a few taps.
  const int64_t mask_bits = guarded_taps(view, 0) + guarded_taps(view, 1) + guarded_taps(view, 2);
  view.repeats = conv.pad_mode != PadMode::zeros;
  view.guards_by_mask = !view.repeats && mask_bits <= (sum.taps_are_rows ? 14 : 32);

  view.source = source_access(view, conv);
  view.factor = factor_access(view, conv.dynamic);
  view.result = result_access(view, sum.result, conv.y, conv.dynamic);
  if (conv.epilogue.residual != Residual::none) {
    const Access residual = result_access(view, sum.residual, conv.residual, conv.dynamic);
    view.result.vector = std::min(view.result.vector, residual.along_k == view.result.along_k ? residual.vector : 1);
  }
  return view;
}

View halo_view_of(const Conv& conv) {
  View view = view_of(conv);
  const bool batch_is_fastest = view.sum.taps_are_rows ? view.terms_channel_first : view.rows_channel_first;
  require(view.shifted == Shifted::source && conv.height().stride == 1 && conv.width().stride == 1 && !batch_is_fastest,
          "stages a halo only where a shift of stride 1 reads x, image by image");
  require(!conv.prologue.is_present(), "stages no halo with a prologue");
  require(!conv.dynamic, "sizes its halo by the image, which dynamic=1 forbids");
  const int64_t halo = round_up(conv.height().window / 2 * conv.width().in + conv.width().window / 2, kHaloStep);
  require(view.guards_by_mask && halo <= kLargestHalo, "has no room for the halo of this window and image");
  view.halo = static_cast<int>(halo);

  View unshifted = view;
  unshifted.sum = correlation_of(conv);
  unshifted.shifted = Shifted::nothing;
  view.source = source_access(unshifted, conv);
  return view;
}

bool stage_is_of_channels(const View& view, int tile_k) {
  const Dim& channels = view.sum.factor.dims[kChannel];
  return view.terms_channel_first && view.halo == 0 && !channels.size_varies && channels.size % tile_k == 0;
}

void describe(const Conv& conv, const View& view, KernelBuilder& kernel) {
  const Correlation& sum = view.sum;
  describe(sum, kernel);
  add_operands(sum, kernel);
  describe_phases(sum, kernel);
  describe_any_shifts(conv, kernel);
  describe_input(conv, view, kernel);
  kernel.define("SHIFTS_SOURCE", view.shifted == Shifted::source);
  kernel.define("RANK", sum.rank);
  kernel.define("GUARD", guard_file(view));
  kernel.define("GUARD_DETOURS", view.keeps_edge);
  kernel.define("GUARDED_TAPS",
                {Value{guarded_taps(view, 2)}, Value{guarded_taps(view, 1)}, Value{guarded_taps(view, 0)}, Value{0}});
  kernel.define("ROWS_CHANNEL_FIRST", view.rows_channel_first);
  kernel.define("TERMS_CHANNEL_FIRST", view.terms_channel_first);
  kernel.define("CONSTANT_ROWS", constant_digits(sum, sum.result, kOuter));
  kernel.define("CONSTANT_TERMS", constant_digits(sum, sum.factor, kChannel));
  const auto define_spacing = [&](std::string_view is_even, std::string_view name,
                                  const std::optional<Value>& spacing) {
    kernel.define(is_even, spacing.has_value());
    kernel.define(name, spacing.value_or(Value{}));
  };
  define_spacing("SOURCE_ROWS_ARE_EVEN", "SOURCE_ROW_SPACING", view.source.row_spacing);
  define_spacing("SOURCE_TERMS_ARE_EVEN", "SOURCE_TERM_SPACING", view.source.term_spacing);
  define_spacing("FACTOR_TERMS_ARE_EVEN", "FACTOR_TERM_SPACING", view.factor.term_spacing);
}

}  // namespace clconv::core::igemm
