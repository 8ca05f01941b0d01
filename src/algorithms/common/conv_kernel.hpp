// What the kernels of a convolution start with: their types, their index width, and tensors as arguments.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "codegen/kernel_builder.hpp"
#include "problem/conv.hpp"

namespace clconv::core {

constexpr Value size_of(const Dim& dim) { return {dim.size, dim.size_varies}; }
constexpr Value stride_of(const Dim& dim) { return {dim.stride, dim.stride_varies}; }

/// The sizes or the strides of a tensor, as (w, h, d, `last_dim`).
Value4 digits_of(const Tensor& tensor, int last_dim, Value (*read)(const Dim&));

using AxisValues = std::array<int64_t, 3>;  // depth, height, width

/// Constants as (w, h, d, `last`).
Value4 digits_of(const AxisValues& values, int64_t last);

/// How many neighbours along `dim` move in one aligned access, at any size of the tensor. It divides `count`.
int vector_along(const Tensor& tensor, int dim, int64_t count);

/// The file of common/types/ that has a type.
std::string file_of(Type type);

/// And that of common/vectors/.
std::string vectors_file_of(Type type);

/// The call of a function of common/activations.cl on `v`. That of prelu reads its slope from `s`.
std::string call_of(const Nonlinearity& act);

/// Sets the parameters of common/operands.cl. index_t will cover all of `conv`'s tensors. `sums` is for a kernel that
/// keeps them in another type than the problem's.
KernelBuilder start_kernel(std::string name, std::string path, const Conv& conv, const DeviceInfo& device,
                           std::optional<Type> sums = {});

/// The argument of a BUFFER parameter.
void add_buffer(const Tensor& tensor, KernelBuilder& kernel);

/// Sets the parameters of common/staged.cl.
void describe_staged(Type operand, Type staged, KernelBuilder& kernel);

}  // namespace clconv::core
