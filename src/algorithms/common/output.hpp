#pragma once

#include "codegen/kernel_builder.hpp"
#include "problem/conv.hpp"

namespace clconv::core {

/// A result, and the way of sums into it.
struct Output {
  Tensor tensor, residual;
  Epilogue epilogue;
};

inline Output output_of(const Conv& conv) { return {conv.result(), conv.residual, conv.epilogue}; }

/// The same with a shuffled result in the shape that its sums have; see unshuffled().
Output unshuffled_output_of(const Conv& conv);

/// For sums that go to `tensor` as they are.
inline Output plain_output(const Tensor& tensor) { return {tensor, tensor, {.blends = false, .bias = {}}}; }

/// Adds the arguments of OUTPUT_PARAMETERS, and sets the parameters of common/store.cl for `vector` elements at once.
void add_output(const Output& output, KernelBuilder& kernel, int vector = 1);

}  // namespace clconv::core
