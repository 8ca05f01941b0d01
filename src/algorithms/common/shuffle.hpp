// To a kernel, a shuffled y has the pixels of the plain layer, and k channels that do not lie evenly apart.
#pragma once

#include "algorithms/common/conv_kernel.hpp"

namespace clconv::core {

/// Where the k channels of one pixel lie, and the order in which a kernel counts them; see common/shuffle.cl.
struct Shuffle {
  Pass pass = Pass::fwd;
  int64_t side = 1;
  int64_t run = 1;     // divides y's channels. Above 1 it needs a layer without groups
  Tensor y, residual;  // as they are

  bool is_present() const { return side > 1; }
  bool is_in(Pass asked) const { return is_present() && pass == asked; }
  bool is_in_columns() const { return is_present() && pass != Pass::bwd_data; }  // and not in the terms
  bool deals_result() const { return pass == Pass::fwd && run > 1; }
  int64_t subpixels() const { return side * side; }
  int64_t channels() const { return y.dims[kChannel].size; }

  /// How many neighbours in k move to y, and from the residual, in one aligned access at every multiple of `step`.
  int vector(int64_t step) const;
};

/// In the order of the filters.
Shuffle shuffle_of(const Conv& conv);

/// In the order in which most neighbours in k are neighbours in y.
Shuffle dealt_shuffle_of(const Conv& conv);

/// The shape of `tensor` before the shuffle. Its channels have the stride 0, since only a Shuffle can place them.
Tensor unshuffled(const Tensor& tensor, int64_t side);

/// For the families that read no shuffled dy.
void require_shuffle_only_in_fwd(const Conv& conv);

/// Sets IS_SHUFFLED, and if so the parameters of common/shuffle.cl.
void describe(const Shuffle& shuffle, KernelBuilder& kernel);

}  // namespace clconv::core
