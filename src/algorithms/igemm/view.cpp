#include "algorithms/igemm/view.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <vector>

#include "base/arithmetic.hpp"
#include "base/text.hpp"

namespace clconv::core::igemm {
namespace {

constexpr int kVectorBytes = 16;

/// One digit of a GEMM index, as one tensor sees it.
struct Digit {
  Value extent, stride;
  bool plain = true;  // it has no phases, and never leads into the padding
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

  Index channels(int dim) const { return counting({{size_of(tensor_.dims[dim]), stride_of(tensor_.dims[dim])}}); }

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
                        along.divisor == 1 && !(is_source && along.padded)});
    }
    const Dim& channel = tensor_.dims[channel_dim];
    digits.insert(channel_first ? digits.begin() : digits.end(), {size_of(channel), stride_of(channel)});
    return counting(digits);
  }

  Access access(const Index& lines, const Index& terms) const {
    const int along_lines = vector(lines, terms), along_terms = vector(terms, lines);
    if (along_lines != along_terms) return {along_terms > along_lines, std::max(along_lines, along_terms)};
    return {spacing(terms) < spacing(lines), 1, std::min(spacing(terms), spacing(lines))};
  }

  std::optional<Value> even_spacing(const Index& index) const {
    if (index.empty()) return Value{0};
    if (joined_digits(index, index[0].stride.value) < index.size()) return std::nullopt;
    return index[0].stride;
  }

 private:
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
    const size_t joined = joined_digits(along, 1);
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
  bool dynamic_;
  int64_t granule_ = 0;  // every stride that varies is a multiple of this
  int64_t alignment_ = 1;
};

bool is_fastest(const Dim& dim) { return dim.stride == 1 && !dim.stride_varies && (dim.size > 1 || dim.size_varies); }

Access source_access(const View& view, bool dynamic) {
  const Correlation& sum = view.sum;
  Walk walk(sum.source, sum, dynamic);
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
  const Index terms = walk.index(kChannel, view.terms_channel_first, sum.factor, &CorrelationAxis::term_period, false);
  Access access = walk.access(walk.channels(kOuter), terms);
  access.term_spacing = walk.even_spacing(terms);
  return access;
}

Access result_access(const View& view, const GroupTensor& tensor, bool dynamic) {
  Walk walk(tensor, view.sum, dynamic);
  const Index rows = walk.index(kOuter, view.rows_channel_first, tensor, &CorrelationAxis::row_period, false);
  return walk.access(rows, walk.channels(kChannel));
}

/// The taps of one phase that a guard has to tell apart.
int64_t guarded_taps(const CorrelationAxis& axis, bool taps_are_rows) {
  if (!axis.padded) return 0;
  return taps_are_rows ? ceil_div(axis.rows, axis.row_period()) : ceil_div(axis.terms, axis.term_period());
}

/// Which digits of `shape` have an extent that the compiler knows.
std::array<Value, 4> constant_digits(const Correlation& sum, const Tensor& shape, int channel_dim) {
  const auto constant = [&](int axis) {
    return Value{sum.axes[axis].divisor == 1 && !shape.dims[kDepth + axis].size_varies ? 1 : 0};
  };
  return {constant(2), constant(1), constant(0), Value{shape.dims[channel_dim].size_varies ? 0 : 1}};
}

void describe_spacing(std::string_view index, const std::optional<Value>& spacing, KernelBuilder& kernel) {
  kernel.define(concat(index, "S_ARE_EVEN"), spacing.has_value());
  kernel.define(concat(index, "_SPACING"), spacing.value_or(Value{}));
}

}  // namespace

View view_of(const Conv& conv) {
  View view;
  view.sum = correlation_of(conv);
  const Correlation& sum = view.sum;
  view.rows_channel_first = is_fastest(sum.source.dims[kOuter]);
  view.terms_channel_first = is_fastest(sum.source.dims[kChannel]) || is_fastest(sum.factor.dims[kChannel]);

  // In bwd-weights a pixel's mask is made anew in every step, which pays only for a few taps.
  int64_t mask_bits = 0;
  for (const CorrelationAxis& axis : sum.axes) mask_bits += guarded_taps(axis, sum.taps_are_rows);
  view.guards_by_mask = mask_bits <= (sum.taps_are_rows ? 14 : 32);

  view.source = source_access(view, conv.dynamic);
  view.factor = factor_access(view, conv.dynamic);
  view.result = result_access(view, sum.result, conv.dynamic);
  if (conv.epilogue.residual != Residual::none) {
    const Access residual = result_access(view, sum.residual, conv.dynamic);
    view.result.vector =
        std::min(view.result.vector, residual.along_terms == view.result.along_terms ? residual.vector : 1);
  }
  return view;
}

void describe(const View& view, KernelBuilder& kernel) {
  const Correlation& sum = view.sum;
  describe(sum, kernel);
  describe_phases(sum, kernel);
  kernel.define("RANK", sum.rank);
  kernel.define("TAPS_ARE_ROWS", sum.taps_are_rows);
  kernel.define("TAP_STEPS", sum.taps_are_rows ? "PHASE_ROW_STEPS" : "PHASE_TERM_STEPS");
  kernel.define("GUARDED_TAPS",
                per_axis(sum, [&](const auto& axis) { return guarded_taps(axis, sum.taps_are_rows); }, 0));
  kernel.define("ROWS_CHANNEL_FIRST", view.rows_channel_first);
  kernel.define("TERMS_CHANNEL_FIRST", view.terms_channel_first);
  kernel.define("CONSTANT_ROWS", constant_digits(sum, sum.result, kOuter));
  kernel.define("CONSTANT_TERMS", constant_digits(sum, sum.factor, kChannel));
  describe_spacing("SOURCE_ROW", view.source.row_spacing, kernel);
  describe_spacing("SOURCE_TERM", view.source.term_spacing, kernel);
  describe_spacing("FACTOR_TERM", view.factor.term_spacing, kernel);
  kernel.include(view.guards_by_mask ? "igemm/guard_masks.cl" : "igemm/guard_positions.cl");
  kernel.include("igemm/view.cl");
}

}  // namespace clconv::core::igemm
