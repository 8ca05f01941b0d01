// A forward or bwd-data problem as the tiled kernels see it.
#pragma once

#include <string_view>

#include "algorithms/common/correlation.hpp"
#include "algorithms/tiled/patch.hpp"

namespace clconv::core::tiled {

/// Along one axis, the source positions that a run of result pixels reads, if it starts at a multiple of the period.
/// They are counted as slots, from the first.
struct Window : CorrelationAxis {
  explicit Window(const CorrelationAxis& axis);

  int64_t period;      // the pixels after which the pattern of taps repeats
  int64_t advance;     // how far the source moves meanwhile
  int64_t first_slot;  // the position of slot 0, for the run that starts at pixel 0
  int64_t shift;       // the origin, counted from there

  int64_t slots(int64_t pixels) const;

  /// TAPS, ROW_STEP, TERM_STEP, DIVISOR, SHIFT, PERIOD, ADVANCE and FIRST_SLOT, each with `suffix`.
  void define(std::string_view suffix, KernelBuilder& kernel) const;
};

/// The pixels of the result that a work-group takes at once.
struct Box {
  int images = 1, height = 1, width = 1;
  bool folded = false;  // its rows are successive pieces of a one-dimensional image
};

struct Layer {
  /// Refuses what no tiled kernel takes.
  explicit Layer(const Conv& problem);

  const Conv& conv;
  Correlation sum;
  const Tensor& source;
  Window deep, down, across;

  int64_t filter_rows() const { return deep.terms * down.terms; }
  int64_t tiles(const Box& box) const;

  /// The rows that boxes of this width must cover, if they are folded wherever that is possible.
  int64_t folded_rows(int box_width) const;

  /// What `box` reads of some channels, with no pitches yet.
  Patch patch(const Box& box, int64_t channels, Type type) const;

  /// The longest vectors along `dim` that the result and the residual take at every multiple of `step`.
  int result_vector(int dim, int64_t step) const;

  /// Defines the layer and its tiles, adds w and the output as arguments, and includes tiled/result.cl.
  void describe(const Box& box, int vector, KernelBuilder& kernel) const;

 private:
  int64_t tiles_down(const Box& box) const;
  int64_t tiles_across(const Box& box) const;
};

}  // namespace clconv::core::tiled
