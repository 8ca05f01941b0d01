// Along one axis of a correlation, the source positions that a run of result pixels reads.
#pragma once

#include <algorithm>

#include "algorithms/common/correlation.hpp"
#include "base/arithmetic.hpp"
#include "base/text.hpp"

namespace clconv::core {

/// For runs that start at a multiple of the period. Positions are counted as slots, from the first that the run reads.
class Window {
 public:
  explicit Window(const CorrelationAxis& axis)
      : period(axis.row_period()),
        advance(axis.phase_row_step()),
        first_slot(-floor_div(-axis.origin - std::min<int64_t>((axis.terms - 1) * axis.term_step, 0), axis.divisor)),
        axis_(axis) {}

  int64_t period;      // the pixels after which the pattern of taps repeats
  int64_t advance;     // how far the source moves meanwhile
  int64_t first_slot;  // the position of slot 0, for the run that starts at pixel 0

  int64_t slots(int64_t pixels) const {
    const int64_t last_tap = std::max<int64_t>((axis_.terms - 1) * axis_.term_step, 0);
    return std::max<int64_t>(floor_div((pixels - 1) * axis_.row_step + last_tap + shift(), axis_.divisor) + 1, 1);
  }

  /// TAPS, ROW_STEP, TERM_STEP, DIVISOR, SHIFT, PERIOD, ADVANCE and FIRST_SLOT, each with `suffix`.
  void define(std::string_view suffix, KernelBuilder& kernel) const {
    kernel.define(concat("TAPS", suffix), axis_.terms);
    kernel.define(concat("ROW_STEP", suffix), axis_.row_step);
    kernel.define(concat("TERM_STEP", suffix), axis_.term_step);
    kernel.define(concat("DIVISOR", suffix), axis_.divisor);
    kernel.define(concat("SHIFT", suffix), shift());
    kernel.define(concat("PERIOD", suffix), period);
    kernel.define(concat("ADVANCE", suffix), advance);
    kernel.define(concat("FIRST_SLOT", suffix), first_slot);
  }

 private:
  int64_t shift() const { return axis_.origin - first_slot * axis_.divisor; }

  CorrelationAxis axis_;
};

/// TAPS_D, ROW_STEP_D, TERM_STEP_D, DIVISOR_D and ORIGIN_D: tiles are flat, so the depth needs no window.
inline void define_depth(const CorrelationAxis& axis, KernelBuilder& kernel) {
  kernel.define("TAPS_D", axis.terms);
  kernel.define("ROW_STEP_D", axis.row_step);
  kernel.define("TERM_STEP_D", axis.term_step);
  kernel.define("DIVISOR_D", axis.divisor);
  kernel.define("ORIGIN_D", axis.origin);
}

/// FACTOR_STRIDES as an index4 of (w, h, d, term channel), FACTOR_COLUMN_STRIDE and FACTOR_GROUP_STRIDE.
inline void define_factor(const Correlation& sum, KernelBuilder& kernel) {
  const auto& dims = sum.factor.dims;
  kernel.define("FACTOR_STRIDES", {stride_of(dims[kWidth]), stride_of(dims[kHeight]), stride_of(dims[kDepth]),
                                   stride_of(dims[kChannel])});
  kernel.define("FACTOR_COLUMN_STRIDE", stride_of(dims[kOuter]));
  kernel.define("FACTOR_GROUP_STRIDE", sum.factor.group_stride);
}

}  // namespace clconv::core
