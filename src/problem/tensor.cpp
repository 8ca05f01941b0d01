#include "problem/tensor.hpp"

#include <algorithm>
#include <tuple>

namespace clconv::core {

int64_t Tensor::elements() const {
  int64_t count = 1;
  for (const Dim& dim : dims) count *= dim.size;
  return count;
}

int64_t Tensor::span() const {
  if (elements() == 0) return 0;
  int64_t last = 0;
  for (const Dim& dim : dims) last += (dim.size - 1) * dim.stride;
  return last + 1;
}

DimOrder Tensor::order() const {
  // A size of 1 makes two strides equal. The ties are broken so that resizing never changes a layout's order.
  const auto slowness = [&](int index) {
    const Dim& dim = dims[index];
    return std::tuple(dim.stride == 0, dim.stride_varies, dim.stride, !dim.size_varies);
  };
  DimOrder order = kChannelsFirst;
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return slowness(a) > slowness(b); });
  return order;
}

Tensor Tensor::packed(const DimOrder& order) const {
  Tensor result = *this;
  int64_t stride = 1;
  bool varies = false;
  for (int place = kDims - 1; place >= 0; --place) {
    Dim& dim = result.dims[order[place]];
    const bool absent = dim.size == 1 && !dim.size_varies;
    dim.stride = absent ? 0 : stride;
    dim.stride_varies = varies && !absent;
    stride *= std::max<int64_t>(dim.size, 1);
    varies = varies || dim.size_varies;
  }
  return result;
}

}  // namespace clconv::core
