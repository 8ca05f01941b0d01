// The host's side of cl_kernels/trial/trial.cl.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/opencl.hpp"
#include "problem/tensor.hpp"
#include "reference/pattern.hpp"

namespace clconv::core {

struct Survey {
  uint64_t digest = 0;
  uint32_t poisoned = 0;  // elements, modulo 2^32
};

/// In each call, `start` is the tensor's offset in `buffer`, in elements.
class TrialKernels {
 public:
  /// Borrows the handles.
  TrialKernels(cl_context context, cl_device_id device, cl_command_queue queue);

  /// Writes the tensor's elements, and leaves its gaps.
  void fill(cl_mem buffer, int64_t start, const Tensor& tensor, const Pattern& pattern);

  /// The values at `positions`, as index_at counts them.
  std::vector<double> gather(cl_mem buffer, int64_t start, const Tensor& tensor, std::span<const int64_t> positions);

  /// Covers the tensor's whole span. An element is poisoned if each of its bytes is `poison`.
  Survey survey(cl_mem buffer, int64_t start, const Tensor& tensor, uint8_t poison);

 private:
  cl_context context_;
  cl_command_queue queue_;
  ClKernel fill_, gather_, survey_;
  size_t group_size_ = 1;
};

}  // namespace clconv::core
