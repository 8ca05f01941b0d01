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

#include <algorithm>
#include <array>
#include <numeric>

#include "algorithms/common/conv_kernel.hpp"
#include "algorithms/common/shuffle.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {

/// The rows of an axis fall into phases. Within one, the terms that leave no remainder are evenly spaced, so it is a
/// plain sum that never meets the zeros of a strided gradient or an upsampled input.
struct Phase {
  int64_t rows = 0, terms = 0;
  int64_t first_term = 0;
  int64_t origin = 0;  // the source position of its first row and first term
};

/// Source positions, of which some may be padding.
struct Span {
  int64_t first = 0, end = 0;

  /// At least 1, so that there is something to stage.
  int64_t slots() const { return std::max<int64_t>(end - first, 1); }
};

struct CorrelationAxis {
  int64_t rows = 1, terms = 1;
  int64_t row_step = 1, term_step = 1, origin = 0, divisor = 1;
  bool padded = false;       // a position may fall outside the source
  int64_t margin = 0;        // the positions that are added to the source or cut from it, at both ends together
  int64_t interleaving = 1;  // divides each phase into so many, which take its rows in turn

  /// How far apart the rows, and the terms, of one phase are. The first is also the number of phases.
  int64_t row_period() const { return interleaving * (divisor == 1 ? 1 : divisor / std::gcd(divisor, row_step)); }
  int64_t term_period() const { return divisor == 1 ? 1 : divisor / std::gcd(divisor, term_step); }

  /// How far the source position moves with `count` rows, a multiple of the period.
  int64_t advance(int64_t count) const { return count * row_step / divisor; }

  /// How far it moves from one row, or term, of a phase to the next.
  int64_t phase_row_step() const { return advance(row_period()); }
  int64_t phase_term_step() const { return term_period() * term_step / divisor; }

  /// From the first term to the last, before the division.
  int64_t reach() const { return (terms - 1) * term_step; }

  Phase phase(int64_t first_row) const;

  /// What the first `outputs` rows read through `taps` terms from `first_tap` on, or through all terms.
  Span window(int64_t outputs, int64_t first_tap, int64_t taps) const;
  Span window(int64_t outputs) const { return window(outputs, 0, terms); }

  /// The last multiple of `alignment` that is not beyond the position of row 0 and term 0.
  int64_t start(int64_t alignment = 1) const { return floor_div(origin, divisor * alignment) * alignment; }

  /// The same axis with its terms counted backwards.
  CorrelationAxis reversed() const;

  /// The same axis with its source positions counted from `position`.
  CorrelationAxis counted_from(int64_t position) const;
};

/// Depth, height and width.
using CorrelationAxes = std::array<CorrelationAxis, 3>;

/// One group's part of a tensor.
struct GroupTensor : Tensor {
  Value group_stride;
};

struct Correlation {
  int rank = 0;
  int64_t groups = 1;
  bool taps_are_rows = false;
  CorrelationAxes axes;
  GroupTensor source;            // row channel, term channel, positions
  GroupTensor factor;            // column, term channel, terms
  GroupTensor result, residual;  // row channel, column, rows
  Shuffle shuffle;               // if it is present, y stands here unshuffled, with no stride for channels or groups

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

/// For kernels that slide a filter over an image, whose rows are pixels and whose terms are taps in every pass. For
/// bwd-weights this is the forward correlation, with dy as its result and dw as its factor.
Correlation sliding_correlation_of(const Conv& conv);
CorrelationAxis sliding_axis(const Conv& conv, int index);

/// Sets the parameters of common/geometry.cl.
void describe(const Correlation& correlation, KernelBuilder& kernel);

/// Adds the source and the factor as arguments.
void add_operands(const Correlation& correlation, KernelBuilder& kernel);

/// Sets the parameters of common/phase.cl.
void describe_phases(const Correlation& correlation, KernelBuilder& kernel);

/// Sets those of common/window.cl, from the axes as they are counted from their `first_slots`.
void describe_window(const Correlation& correlation, const CorrelationAxes& axes,
                     const std::array<int64_t, 3>& first_slots, KernelBuilder& kernel);

}  // namespace clconv::core
