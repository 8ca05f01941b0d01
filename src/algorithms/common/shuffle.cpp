#include "algorithms/common/shuffle.hpp"

#include <algorithm>

#include "algorithms/common/refusal.hpp"
#include "base/text.hpp"

namespace clconv::core {
namespace {

Value4 strides_of(const Tensor& tensor) { return digits_of(tensor, kChannel, stride_of); }

/// `tensor` with the `run` fastest digits of k as its channels, and with the subpixels of a row too if they follow.
Tensor with_runs_as_channels(Tensor tensor, int64_t run, int64_t side) {
  Dim &channels = tensor.dims[kChannel], &width = tensor.dims[kWidth];
  const bool row_is_whole = width.stride == run && !width.stride_varies && (run == 1 || channels.stride == 1);
  if (run == 1) tensor.dims[kDepth] = channels, channels = {};
  channels.size = run;
  if (row_is_whole) channels = {run * side, 1}, width.stride *= side;
  return tensor;
}

}  // namespace

int Shuffle::vector(int64_t step) const {
  const auto vector_of = [&](const Tensor& tensor) {
    return vector_along(with_runs_as_channels(tensor, run, side), kChannel, step);
  };
  return std::min(vector_of(y), vector_of(residual));
}

Shuffle shuffle_of(const Conv& conv) {
  return {.pass = conv.pass, .side = conv.pixel_shuffle, .y = conv.y, .residual = conv.residual};
}

Shuffle dealt_shuffle_of(const Conv& conv) {
  Shuffle shuffle = shuffle_of(conv);
  const Dim& channels = conv.y.dims[kChannel];
  if (shuffle.is_present() && conv.groups == 1 && channels.stride == 1 && !channels.stride_varies) {
    shuffle.run = channels.size;
  }
  return shuffle;
}

Tensor unshuffled(const Tensor& tensor, int64_t side) {
  if (side == 1) return tensor;
  Tensor plain = tensor;
  plain.dims[kChannel] = {tensor.dims[kChannel].size * side * side, 0};
  for (const int dim : {kHeight, kWidth}) {
    plain.dims[dim].size /= side;
    plain.dims[dim].stride *= side;
  }
  return plain;
}

void require_shuffle_only_in_fwd(const Conv& conv) {
  require(conv.pixel_shuffle == 1 || conv.pass == Pass::fwd, "takes pixel_shuffle only in fwd");
}

void describe(const Shuffle& shuffle, KernelBuilder& kernel) {
  // As text, which is compiled in even where all numbers vary.
  kernel.define("IS_SHUFFLED", concat(shuffle.is_present()));
  if (!shuffle.is_present()) return;
  kernel.define("SHUFFLE", concat(shuffle.side));
  kernel.define("SHUFFLE_RUN", concat(shuffle.run));
  kernel.define("SHUFFLED_STRIDES", strides_of(shuffle.y));
  kernel.define("SHUFFLED_RESIDUAL_STRIDES", strides_of(shuffle.residual));
}

}  // namespace clconv::core
