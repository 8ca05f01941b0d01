// Cuts a problem into smaller ones on views of its tensors: by images, and then each image into bands of rows. Where
// rows cannot be cut, the channels of a data gradient can.
#pragma once

#include "problem/conv.hpp"

namespace clconv::core {

struct Portion {
  Conv conv;  // in bwd-weights, its sums are only a share of the gradient
  int64_t first_image = 0;
};

/// Portions are as equal as they can be, and the first has the most work. Their tensors have one alignment, so that
/// they share programs.
class Portions {
 public:
  /// At least `wanted`, or as many as the problem allows.
  Portions(const Conv& conv, int64_t wanted);

  int64_t count() const { return batches_ * slices_; }
  Portion at(int64_t index) const;

  /// The index of one that reads the most rows, with those that its band overlaps.
  int64_t widest() const;

  /// The whole's work over that of the first portion.
  double multiple_of_first() const;

 private:
  /// Of so many things, those from `first` on.
  struct Range {
    int64_t first = 0, size = 0;
  };

  static Range share_of(int64_t things, int64_t shares, int64_t index);
  Range slice_at(int64_t index) const;
  void plan_slices(int64_t wanted);
  void plan_bands(int index, int64_t wanted);
  void take_rows(Range rows, Conv& conv) const;
  void take_channels(Range range, Conv& conv) const;

  Conv conv_;
  int64_t batches_ = 1, slices_ = 1;  // of the images, and of each one
  int dim_ = kChannel;                // along which an image is sliced
  int64_t extent_ = 1, granule_ = 1;  // of that dimension, in rows, channels or groups
};

}  // namespace clconv::core
