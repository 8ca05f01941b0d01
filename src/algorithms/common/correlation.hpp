// The three passes as one sum. Within a group,
//
//   result[row, column] = sum over terms of source[row, term] * factor[term, column]
//
// where a row and a term each have three spatial digits and a channel digit, and along each axis
//
//   source position = (row * row_step + term * term_step + origin) / divisor, if that leaves no remainder.
//
//                source  factor  result   row          term         column
//   fwd          x       w       y        pixel, n     tap, c       k
//   bwd-data     dy      w       dx       pixel, n     tap, k       c
//   bwd-weights  x       dy      dw       tap, c       pixel, n     k
#pragma once

#include <array>

#include "algorithms/common/kernel_builder.hpp"
#include "problem/conv.hpp"

namespace clconv::core {

/// The rows of an axis fall into phases. Within one, the terms that leave no remainder are evenly spaced, so it is a
/// plain sum that never meets the zeros of a strided gradient or an upsampled input.
struct Phase {
  int64_t rows = 0, terms = 0;
  int64_t first_term = 0;
  int64_t origin = 0;  // the source position of its first row and first term
};

struct CorrelationAxis {
  int64_t rows = 1, terms = 1;
  int64_t row_step = 1, term_step = 1, origin = 0, divisor = 1;
  bool padded = false;  // a position may fall outside the source

  /// How far apart the rows, and the terms, of one phase are. The first is also the number of phases.
  int64_t row_period() const;
  int64_t term_period() const;

  /// How far the source position moves from one row, or term, of a phase to the next.
  int64_t phase_row_step() const { return row_period() * row_step / divisor; }
  int64_t phase_term_step() const { return term_period() * term_step / divisor; }

  Phase phase(int64_t first_row) const;
};

/// One group's part of a tensor.
struct GroupTensor : Tensor {
  Value group_stride;
};

struct Correlation {
  int rank = 0;
  int64_t groups = 1;
  bool taps_are_rows = false;
  std::array<CorrelationAxis, 3> axes;  // depth, height, width
  GroupTensor source;                   // row channel, term channel, positions
  GroupTensor factor;                   // column, term channel, terms
  GroupTensor result, residual;         // row channel, column, rows

  int64_t row_channels() const { return source.dims[kOuter].size; }
  int64_t term_channels() const { return source.dims[kChannel].size; }
  int64_t columns() const { return factor.dims[kOuter].size; }
  int64_t phases() const;

  /// Of the largest phase.
  int64_t phase_rows() const;
  int64_t phase_terms() const;

  /// The terms of a row, as an average over all phases.
  double mean_terms() const;
};

Correlation correlation_of(const Conv& conv);

/// Defines the correlation's extents, steps and strides, as index4 of (w, h, d, channel) where they have digits, and
/// adds the source and the factor as arguments.
void describe(const Correlation& correlation, KernelBuilder& kernel);

/// Adds common/phase.cl and its defines.
void describe_phases(const Correlation& correlation, KernelBuilder& kernel);

/// (w, h, d, channel), with the first three from the axes.
template <typename Function>
std::array<Value, 4> per_axis(const Correlation& correlation, Function of_axis, int64_t channel) {
  const auto& axes = correlation.axes;
  return {Value{of_axis(axes[2])}, Value{of_axis(axes[1])}, Value{of_axis(axes[0])}, Value{channel}};
}

}  // namespace clconv::core
