// A problem's fields by number, and the names of their values.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "problem/problem.hpp"

namespace clconv::core {

/// The values are those of clconv_field.
enum class Field {
  n,
  c,
  k,
  groups,
  in,
  filter,
  stride,
  dilation,
  upsample,
  pad,
  pad_end,
  transposed,
  output_pad,
  op,
  edge,
  pass,
  type,
  out_type,
  layout,
  filter_layout,
  x_strides,
  w_strides,
  y_strides,
  residual_strides,
  align,
  bias,
  bias_type,
  scales,
  residual,
  act,
  math,
  deterministic,
  workspace_limit,
  work_groups,
  dynamic,
  constant_w,
  pad_mode,
  nearest,
  pixel_shuffle,
  in_affine,
  in_act,
  w_type,
  x_zero,
  w_zero,
  y_zero,
};
inline constexpr int kFieldCount = static_cast<int>(Field::y_zero) + 1;

/// No values restore the default. Throws Status::invalid_argument for an unknown field, and Status::invalid_problem
/// for too many values or an unknown flag or enum value; the problem then stays as it was.
void set_field(Problem& problem, Field field, std::span<const int64_t> values);

/// The field as it was set, in at most 5 values; none if it is unset and its default depends on others.
std::vector<int64_t> get_field(const Problem& problem, Field field);

// As the problem text spells them.
std::string_view name_of(Field field);
std::string_view name_of(Pass pass);
std::string_view name_of(Layout layout);
std::string_view name_of(FilterLayout layout);
std::string_view name_of(Residual residual);
std::string_view name_of(Activation act);
std::string_view name_of(Math math);
std::string_view name_of(Op op);
std::string_view name_of(Edge edge);
std::string_view name_of(PadMode mode);

}  // namespace clconv::core
