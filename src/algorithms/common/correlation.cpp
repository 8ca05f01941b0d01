#include "algorithms/common/correlation.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

CorrelationAxis axis_of(const Axis& axis, Pass pass) {
  const bool padded = axis.pad > 0 || axis.pad_end > 0;
  switch (pass) {
    case Pass::fwd: return {axis.out, axis.filter, axis.stride, axis.dilation, -axis.pad, axis.upsample, padded};
    case Pass::bwd_weights:
      return {axis.filter, axis.out, axis.dilation, axis.stride, -axis.pad, axis.upsample, padded};
    case Pass::bwd_data: break;
  }
  const bool overhangs = std::min(axis.pad, axis.pad_end) < (axis.filter - 1) * axis.dilation;
  return {axis.in, axis.filter, axis.upsample, -axis.dilation, axis.pad, axis.stride, overhangs};
}

/// One group of `tensor`, whose `grouped` dimension spans all groups, with its first two dimensions swapped or not.
GroupTensor group_of(const Tensor& tensor, int grouped, int64_t groups, bool swapped) {
  GroupTensor part{tensor, {}};
  Dim& dim = part.dims[grouped];
  if (groups > 1) {
    dim.size /= groups;
    part.group_stride = {dim.size * dim.stride, dim.stride_varies};
  }
  if (swapped) std::swap(part.dims[kOuter], part.dims[kChannel]);
  return part;
}

std::array<Value, 4> digits(const Tensor& tensor, int channel_dim, Value (*read)(const Dim&)) {
  const auto& dims = tensor.dims;
  return {read(dims[kWidth]), read(dims[kHeight]), read(dims[kDepth]), read(dims[channel_dim])};
}

}  // namespace

int64_t CorrelationAxis::row_period() const { return divisor / std::gcd(divisor, row_step); }
int64_t CorrelationAxis::term_period() const { return divisor / std::gcd(divisor, term_step); }

Phase CorrelationAxis::phase(int64_t first_row) const {
  Phase phase{.rows = ceil_div(rows - first_row, row_period())};
  for (int64_t term = 0; term < std::min(terms, term_period()); ++term) {
    const int64_t scaled = first_row * row_step + term * term_step + origin;
    if (scaled % divisor == 0) return {phase.rows, ceil_div(terms - term, term_period()), term, scaled / divisor};
  }
  return phase;
}

int64_t Correlation::phases() const { return axes[0].row_period() * axes[1].row_period() * axes[2].row_period(); }

int64_t Correlation::phase_rows() const {
  int64_t rows = row_channels();
  for (const CorrelationAxis& axis : axes) rows *= ceil_div(axis.rows, axis.row_period());
  return rows;
}

int64_t Correlation::phase_terms() const {
  int64_t terms = term_channels();
  for (const CorrelationAxis& axis : axes) terms *= ceil_div(axis.terms, axis.term_period());
  return terms;
}

double Correlation::mean_terms() const {
  double terms = product(term_channels());
  for (const CorrelationAxis& axis : axes) terms *= ratio(axis.terms, axis.divisor);
  return terms;
}

Correlation correlation_of(const Conv& conv) {
  const bool to_weights = conv.pass == Pass::bwd_weights, to_data = conv.pass == Pass::bwd_data;
  const int result_channels = to_weights ? kOuter : kChannel;
  return {
      .rank = conv.rank,
      .groups = conv.groups,
      .taps_are_rows = to_weights,
      .axes = {axis_of(conv.depth(), conv.pass), axis_of(conv.height(), conv.pass), axis_of(conv.width(), conv.pass)},
      .source = group_of(to_data ? conv.y : conv.x, kChannel, conv.groups, to_weights),
      .factor =
          to_weights ? group_of(conv.y, kChannel, conv.groups, true) : group_of(conv.w, kOuter, conv.groups, to_data),
      .result = group_of(conv.result(), result_channels, conv.groups, to_weights),
      .residual = group_of(conv.residual, result_channels, conv.groups, to_weights),
  };
}

void describe(const Correlation& correlation, KernelBuilder& kernel) {
  const auto& [rank, groups, taps_are_rows, axes, source, factor, result, residual] = correlation;
  kernel.define("GROUPS", groups);
  kernel.define("COLUMNS", correlation.columns());
  kernel.define("ROW_EXTENTS", digits(result, kOuter, size_of));
  kernel.define("TERM_EXTENTS", digits(factor, kChannel, size_of));
  kernel.define("SOURCE_EXTENTS", digits(source, kChannel, size_of));

  kernel.define("ROW_STEPS", per_axis(correlation, [](const auto& axis) { return axis.row_step; }, 1));
  kernel.define("TERM_STEPS", per_axis(correlation, [](const auto& axis) { return axis.term_step; }, 1));
  kernel.define("ORIGIN", per_axis(correlation, [](const auto& axis) { return axis.origin; }, 0));
  kernel.define("DIVISORS", per_axis(correlation, [](const auto& axis) { return axis.divisor; }, 1));

  kernel.define("SOURCE_ROW_STRIDES", digits(source, kOuter, stride_of));
  kernel.define("SOURCE_TERM_STRIDES", digits(source, kChannel, stride_of));
  kernel.define("SOURCE_GROUP_STRIDE", source.group_stride);
  kernel.define("FACTOR_STRIDES", digits(factor, kChannel, stride_of));
  kernel.define("FACTOR_COLUMN_STRIDE", stride_of(factor.dims[kOuter]));
  kernel.define("FACTOR_GROUP_STRIDE", factor.group_stride);
  kernel.define("RESULT_STRIDES", digits(result, kOuter, stride_of));
  kernel.define("RESULT_COLUMN_STRIDE", stride_of(result.dims[kChannel]));
  kernel.define("RESIDUAL_STRIDES", digits(residual, kOuter, stride_of));
  kernel.define("RESIDUAL_COLUMN_STRIDE", stride_of(residual.dims[kChannel]));

  kernel.buffer(source);
  kernel.buffer(factor);
}

void describe_phases(const Correlation& correlation, KernelBuilder& kernel) {
  kernel.define("PHASES", correlation.phases());
  kernel.define("ROW_PERIODS", per_axis(correlation, std::mem_fn(&CorrelationAxis::row_period), 1));
  kernel.define("TERM_PERIODS", per_axis(correlation, std::mem_fn(&CorrelationAxis::term_period), 1));
  kernel.define("PHASE_ROW_STEPS", per_axis(correlation, std::mem_fn(&CorrelationAxis::phase_row_step), 1));
  kernel.define("PHASE_TERM_STEPS", per_axis(correlation, std::mem_fn(&CorrelationAxis::phase_term_step), 1));
  kernel.include("common/phase.cl");
}

}  // namespace clconv::core
