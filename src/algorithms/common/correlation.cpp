#include "algorithms/common/correlation.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <utility>

#include "algorithms/common/output.hpp"
#include "base/arithmetic.hpp"
#include "base/text.hpp"

namespace clconv::core {
namespace {

/// The one place where padding turns into positions.
CorrelationAxis axis_of(const Axis& axis, Pass pass) {
  const bool padded = axis.pad > 0 || axis.pad_end > 0;
  const int64_t margin = std::abs(axis.pad) + std::abs(axis.pad_end);
  switch (pass) {
    case Pass::fwd:
      return {axis.out, axis.filter, axis.stride, axis.dilation, -axis.pad, axis.upsample, padded, margin};
    case Pass::bwd_weights:
      return {axis.filter, axis.out, axis.dilation, axis.stride, -axis.pad, axis.upsample, padded, margin};
    case Pass::bwd_data: break;
  }
  const bool overhangs = std::min(axis.pad, axis.pad_end) < (axis.filter - 1) * axis.dilation;
  return {axis.in, axis.filter, axis.upsample, -axis.dilation, axis.pad, axis.stride, overhangs, margin};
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

/// (w, h, d, channel), with the first three from the axes.
template <typename Member>
Value4 per_axis(const Correlation& correlation, Member member, int64_t channel) {
  const auto of_axis = [&](int index) { return Value{std::invoke(member, correlation.axes[index])}; };
  return {of_axis(2), of_axis(1), of_axis(0), Value{channel}};
}

/// In the passes whose columns are k, a shuffle places them in y, and may deal them out of w.
void describe_shuffle(const Correlation& sum, KernelBuilder& kernel) {
  const Shuffle& shuffle = sum.shuffle;
  describe(shuffle, kernel);
  kernel.define("SHUFFLES_SOURCE", concat(shuffle.is_in(Pass::bwd_data)));
  kernel.define("SHUFFLES_FACTOR", concat(shuffle.is_in(Pass::bwd_weights)));
  kernel.define("SHUFFLES_RESULT", concat(shuffle.is_in(Pass::fwd)));

  const std::string_view channel = shuffle.is_in_columns() ? "filter_of(k)" : "(k)";
  kernel.define("CHANNEL_OF(k)", channel);
  const auto define = [&](std::string_view name, const Dim& columns, Pass of_y, std::string_view offset_in_y) {
    if (shuffle.is_in(of_y)) return kernel.define(name, offset_in_y);
    kernel.define_multiple(name, channel, stride_of(columns));
  };
  define("FACTOR_COLUMN(k)", sum.factor.dims[kOuter], Pass::bwd_weights, "SHUFFLED_OFFSET(k)");
  define("RESULT_COLUMN(k)", sum.result.dims[kChannel], Pass::fwd, "SHUFFLED_OFFSET(k)");
  define("RESIDUAL_COLUMN(k)", sum.residual.dims[kChannel], Pass::fwd, "SHUFFLED_RESIDUAL_OFFSET(k)");
}

}  // namespace

Phase CorrelationAxis::phase(int64_t first_row) const {
  Phase phase{.rows = ceil_div(rows - first_row, row_period())};
  for (int64_t term = 0; term < std::min(terms, term_period()); ++term) {
    const int64_t scaled = first_row * row_step + term * term_step + origin;
    if (scaled % divisor == 0) return {phase.rows, ceil_div(terms - term, term_period()), term, scaled / divisor};
  }
  return phase;
}

Span CorrelationAxis::window(int64_t outputs, int64_t first_tap, int64_t taps) const {
  const int64_t first = origin + first_tap * term_step, last = first + (taps - 1) * term_step;
  return {-floor_div(-std::min(first, last), divisor),
          floor_div(std::max(first, last) + (outputs - 1) * row_step, divisor) + 1};
}

CorrelationAxis CorrelationAxis::reversed() const {
  CorrelationAxis axis = *this;
  axis.origin += reach();
  axis.term_step = -term_step;
  return axis;
}

CorrelationAxis CorrelationAxis::counted_from(int64_t position) const {
  CorrelationAxis axis = *this;
  axis.origin -= position * divisor;
  return axis;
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
  const Tensor y = unshuffled(conv.y, conv.pixel_shuffle);
  const Output output = unshuffled_output_of(conv);
  return {
      .rank = conv.rank,
      .groups = conv.groups,
      .taps_are_rows = to_weights,
      .axes = {axis_of(conv.depth(), conv.pass), axis_of(conv.height(), conv.pass), axis_of(conv.width(), conv.pass)},
      .source = group_of(to_data ? y : conv.x, kChannel, conv.groups, to_weights),
      .factor = to_weights ? group_of(y, kChannel, conv.groups, true) : group_of(conv.w, kOuter, conv.groups, to_data),
      .result = group_of(output.tensor, result_channels, conv.groups, to_weights),
      .residual = group_of(output.residual, result_channels, conv.groups, to_weights),
      .shuffle = shuffle_of(conv),
  };
}

Correlation sliding_correlation_of(const Conv& conv) {
  if (conv.pass != Pass::bwd_weights) return correlation_of(conv);
  Conv forward = conv;
  forward.pass = Pass::fwd;
  forward.residual = conv.y;
  return correlation_of(forward);
}

CorrelationAxis sliding_axis(const Conv& conv, int index) {
  return axis_of(conv.axes.at(index), conv.pass == Pass::bwd_data ? Pass::bwd_data : Pass::fwd);
}

void describe(const Correlation& correlation, KernelBuilder& kernel) {
  const auto& [rank, groups, taps_are_rows, axes, source, factor, result, residual, shuffle] = correlation;
  kernel.define("TAPS_ARE_ROWS", taps_are_rows);
  kernel.define("GROUPS", groups);
  kernel.define("COLUMNS", correlation.columns());
  kernel.define("ROW_EXTENTS", digits_of(result, kOuter, size_of));
  kernel.define("TERM_EXTENTS", digits_of(factor, kChannel, size_of));
  kernel.define("SOURCE_EXTENTS", digits_of(source, kChannel, size_of));

  kernel.define("ROW_STEPS", per_axis(correlation, &CorrelationAxis::row_step, 1));
  kernel.define("TERM_STEPS", per_axis(correlation, &CorrelationAxis::term_step, 1));
  kernel.define("ORIGIN", per_axis(correlation, &CorrelationAxis::origin, 0));
  kernel.define("DIVISORS", per_axis(correlation, &CorrelationAxis::divisor, 1));

  kernel.define("SOURCE_ROW_STRIDES", digits_of(source, kOuter, stride_of));
  kernel.define("SOURCE_TERM_STRIDES", digits_of(source, kChannel, stride_of));
  kernel.define("SOURCE_GROUP_STRIDE", source.group_stride);
  kernel.define("FACTOR_STRIDES", digits_of(factor, kChannel, stride_of));
  kernel.define("FACTOR_COLUMN_STRIDE", stride_of(factor.dims[kOuter]));
  kernel.define("FACTOR_GROUP_STRIDE", factor.group_stride);
  kernel.define("RESULT_STRIDES", digits_of(result, kOuter, stride_of));
  kernel.define("RESULT_COLUMN_STRIDE", stride_of(result.dims[kChannel]));
  kernel.define("RESIDUAL_STRIDES", digits_of(residual, kOuter, stride_of));
  kernel.define("RESIDUAL_COLUMN_STRIDE", stride_of(residual.dims[kChannel]));
  describe_shuffle(correlation, kernel);
}

void add_operands(const Correlation& correlation, KernelBuilder& kernel) {
  add_buffer(correlation.source, kernel);
  add_buffer(correlation.factor, kernel);
}

void describe_phases(const Correlation& correlation, KernelBuilder& kernel) {
  const bool has_phases =
      std::ranges::any_of(correlation.axes, [](const auto& axis) { return axis.divisor > 1 || axis.interleaving > 1; });
  kernel.define("HAS_PHASES", has_phases || kernel.varies_all() ? "1" : "0");
  kernel.define("PHASES", correlation.phases());
  kernel.define("ROW_PERIODS", per_axis(correlation, &CorrelationAxis::row_period, 1));
  kernel.define("TERM_PERIODS", per_axis(correlation, &CorrelationAxis::term_period, 1));
  kernel.define("PHASE_ROW_STEPS", per_axis(correlation, &CorrelationAxis::phase_row_step, 1));
  kernel.define("PHASE_TERM_STEPS", per_axis(correlation, &CorrelationAxis::phase_term_step, 1));
}

void describe_window(const Correlation& correlation, const CorrelationAxes& axes,
                     const std::array<int64_t, 3>& first_slots, KernelBuilder& kernel) {
  const auto define = [&](const std::array<std::string_view, 3>& names, const auto& member) {
    for (size_t i = 0; i < axes.size(); ++i) kernel.define(names[i], std::invoke(member, axes[i]));
  };
  describe(correlation, kernel);
  kernel.define("TERM_CHANNELS", correlation.term_channels());
  define({"TAPS_D", "TAPS_H", "TAPS_W"}, &CorrelationAxis::terms);
  define({"ROW_STEP_D", "ROW_STEP_H", "ROW_STEP_W"}, &CorrelationAxis::row_step);
  define({"TERM_STEP_D", "TERM_STEP_H", "TERM_STEP_W"}, &CorrelationAxis::term_step);
  define({"DIVISOR_D", "DIVISOR_H", "DIVISOR_W"}, &CorrelationAxis::divisor);
  define({"WINDOW_ORIGIN_D", "WINDOW_ORIGIN_H", "WINDOW_ORIGIN_W"}, &CorrelationAxis::origin);
  kernel.define("FIRST_SLOT_D", first_slots[0]);
  kernel.define("FIRST_SLOT_H", first_slots[1]);
  kernel.define("FIRST_SLOT_W", first_slots[2]);
  kernel.define("PERIOD_H", axes[1].row_period());
  kernel.define("PERIOD_W", axes[2].row_period());
}

}  // namespace clconv::core
