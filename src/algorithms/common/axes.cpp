#include "algorithms/common/axes.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace clconv::core {

bool is_pointwise(const Axis& axis) {
  return axis.filter == 1 && axis.stride == 1 && axis.upsample == 1 && axis.pad == 0 && axis.pad_end == 0;
}

void merge_axes(Conv& conv, int outer, int inner) {
  constexpr int64_t kLongestAxis = int64_t{1} << 30;
  std::vector<Tensor*> tensors = {&conv.x, &conv.y};
  if (conv.pass != Pass::bwd_weights) tensors.push_back(&conv.residual);
  const int64_t size = conv.x.dims[inner].size, merged = size * conv.x.dims[outer].size;
  const bool continues = std::ranges::all_of(tensors, [&](const Tensor* tensor) {
    return size == 1 || tensor->dims[outer].stride == size * tensor->dims[inner].stride;
  });
  if (!continues || merged <= size || merged > kLongestAxis) return;

  for (Tensor* tensor : tensors) {
    if (size == 1) tensor->dims[inner] = tensor->dims[outer];
    tensor->dims[inner].size = merged;
    tensor->dims[outer] = {};
  }
  Axis& axis = conv.axes.at(inner - kDepth);
  axis.in = axis.out = merged;
  if (outer == kOuter) conv.n = 1;
  if (outer != kOuter) conv.axes.at(outer - kDepth) = {};
}

void swap_axes(Conv& conv, int one, int other) {
  std::swap(conv.axes.at(one - kDepth), conv.axes.at(other - kDepth));
  for (Tensor* tensor : {&conv.x, &conv.w, &conv.y, &conv.residual}) std::swap(tensor->dims[one], tensor->dims[other]);
}

}  // namespace clconv::core
