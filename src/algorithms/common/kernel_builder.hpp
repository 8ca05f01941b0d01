// Puts one kernel's program and launch together. Arguments go in the order of the calls, and `sizes` comes last.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "problem/conv.hpp"
#include "recipe/recipe.hpp"

namespace clconv::core {

/// A number for a kernel. One that varies with the batch or image size is passed as an argument, not compiled in.
struct Value {
  int64_t value = 0;
  bool varies = false;
};

constexpr Value size_of(const Dim& dim) { return {dim.size, dim.size_varies}; }
constexpr Value stride_of(const Dim& dim) { return {dim.stride, dim.stride_varies}; }

/// A result, and the way of sums into it.
struct Output {
  Tensor tensor, residual;
  Epilogue epilogue;
};

inline Output output_of(const Conv& conv) { return {conv.result(), conv.residual, conv.epilogue}; }

/// For sums that go to `tensor` as they are.
inline Output plain_output(const Tensor& tensor) { return {tensor, tensor, {.blends = false, .bias = {}}}; }

class KernelBuilder {
 public:
  /// Starts with common/basics.cl and the types operand_t and sum_t. index_t will cover all of `conv`'s tensors.
  KernelBuilder(std::string kernel, const Conv& conv);

  void define(std::string_view name, int64_t value);
  void define(std::string_view name, std::string_view value);
  void define(std::string_view name, Value value);

  /// An index4.
  void define(std::string_view name, const std::array<Value, 4>& values);

  /// Short for a Value that varies.
  void size(std::string_view name, int64_t value) { define(name, Value{value, true}); }

  /// PREFIX_STRIDE_N, _C, _D, _H and _W.
  void strides(std::string_view prefix, const Tensor& tensor);

  /// BATCH, GROUPS, GROUP_C, GROUP_K; IN, OUT, FILTER, STRIDE, DILATION and PAD, each with _D, _H and _W; and the
  /// strides of X, W, Y and RESIDUAL.
  void geometry(const Conv& conv);

  /// From here on, sizes are compiled in too. Not for a dynamic problem.
  void fix_sizes();

  /// From here on every number is an argument, so that one program serves many layers.
  void vary_all() { all_vary_ = true; }

  /// Widens index_t if it could not hold `offset`.
  void cover(double offset);

  void include(std::string path, std::string placeholder = {}, std::string instance = {});

  /// Puts another file in the place of one that is included.
  void substitute(std::string_view path, const std::string& other_path);

  /// Declares `name`_t and its conversions, from common/types/.
  void element_type(std::string name, Type type);

  void option(std::string_view compiler_option);
  void retarget_to_sm90a() { program_.retarget_to_sm90a = true; }

  /// The argument of a BUFFER parameter.
  void buffer(const Tensor& tensor);
  void optional_buffer(bool present, Role role, Type type);

  /// The arguments of OUTPUT_PARAMETERS, with the epilogue and store_results() for `vector` elements.
  void output(const Output& output, int vector = 1);

  /// Defines GROUP_SIZE, and appends the program and its launch.
  void launch(Recipe& recipe, int64_t groups, int group_size);

 private:
  std::string expression(std::string_view name, Value value);

  Program program_;
  std::vector<Argument> arguments_;
  SizesArgument sizes_;
  bool dynamic_;
  bool wide_;
  bool sizes_fixed_ = false;
  bool all_vary_ = false;
};

}  // namespace clconv::core
