// A forward or bwd-data problem as the tiled kernels see it.
#pragma once

#include "algorithms/common/correlation.hpp"
#include "algorithms/common/pad_fold.hpp"
#include "algorithms/common/refusal.hpp"
#include "algorithms/tiled/patch.hpp"

namespace clconv::core::tiled {

/// The pixels of the result that a work-group takes at once.
struct Box {
  int images = 1, height = 1, width = 1;
  bool folded = false;  // its rows are successive pieces of a one-dimensional image
  int alignment = 1;    // of its first column, if that lies before the image

  int64_t columns() const { return int64_t{width} * (folded ? height : 1); }
};

/// Sets the parameters of common/window.cl for tiles whose slot 0 is the first position that they read.
void describe_window(const Correlation& sum, KernelBuilder& kernel);

struct Layer {
  /// Refuses what no tiled kernel takes. `order` is that in which the kernel counts a shuffled layer's filters.
  Layer(const Conv& problem, const Shuffle& order);

  const Conv& conv;
  Correlation sum;
  const Tensor& source;
  CorrelationAxis deep, down, across;
  PadFold fold;

  int64_t filter_rows() const { return deep.terms * down.terms; }
  int64_t tiles(const Box& box) const;

  /// Why such boxes cannot fold the padding's gradient, and the share of them that meet it.
  Obstacle fold_obstacle(const Box& box) const;
  double folding_share(const Box& box) const;

  /// The rows that boxes of this width must cover, if they are folded wherever that is possible.
  int64_t folded_rows(int box_width) const;

  /// What `box` reads of some channels, with no pitches yet.
  Patch patch(const Box& box, int64_t channels, Type type) const;

  /// The longest vectors along `dim` that the result and the residual take at every multiple of `step`.
  int result_vector(int dim, int64_t step) const;

  /// Sets the parameters of tiled/result.cl, and adds w, the prologue and the output as arguments.
  void describe(const Box& box, int vector, KernelBuilder& kernel) const;

 private:
  /// How far before the image the boxes begin.
  std::optional<int64_t> start_down(const Box& box) const;
  std::optional<int64_t> start_across(const Box& box) const;

  int64_t tiles_down(const Box& box) const;
  int64_t tiles_across(const Box& box) const;
};

}  // namespace clconv::core::tiled
