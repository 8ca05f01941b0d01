#include "algorithms/common/kernel_builder.hpp"

#include <bit>
#include <cstdlib>
#include <utility>

#include "algorithms/common/refusal.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

constexpr double kNarrowIndexLimit = 1 << 30;  // leaves room for the sum of two offsets

/// The farthest that an offset into x or y strays while it points into the padding.
double reach(const Conv& conv, const Tensor& tensor) {
  double offset = product(tensor.span());
  for (int index = 0; index < 3; ++index) {
    const Axis& axis = conv.axes[index];
    const int64_t halo = std::abs(axis.pad) + std::abs(axis.pad_end) + (axis.filter - 1) * axis.dilation;
    offset += product(halo + axis.window - 1, tensor.dims[kDepth + index].stride);
  }
  return offset;
}

std::string literal(int64_t value) { return value < 0 ? concat('(', value, ')') : concat(value); }

}  // namespace

KernelBuilder::KernelBuilder(std::string kernel, const Conv& conv)
    : program_{.name = std::move(kernel)}, dynamic_(conv.dynamic), wide_(conv.dynamic) {
  for (const Tensor* tensor : {&conv.x, &conv.w, &conv.y, &conv.residual}) {
    cover(product(std::max(tensor->span(), tensor->elements())));
  }
  cover(reach(conv, conv.pass == Pass::bwd_data ? conv.y : conv.x));
  include("common/basics.cl");
  element_type("operand", conv.operand_type());
  element_type("sum", sum_type(conv.operand_type()));
}

void KernelBuilder::define(std::string_view name, int64_t value) {
  define(name, all_vary_ ? expression(name, {value}) : literal(value));
}

void KernelBuilder::define(std::string_view name, std::string_view value) {
  program_.defines.push_back({std::string(name), std::string(value)});
}

void KernelBuilder::define(std::string_view name, Value value) { define(name, expression(name, value)); }

void KernelBuilder::define(std::string_view name, const std::array<Value, 4>& values) {
  std::array<std::string, 4> parts;
  for (size_t i = 0; i < parts.size(); ++i) parts[i] = expression(concat(name, '_', "xyzw"[i]), values[i]);
  define(name, concat("((index4)(", join(parts, ", "), "))"));
}

std::string KernelBuilder::expression(std::string_view name, Value value) {
  cover(product(std::abs(value.value)));
  if (!(value.varies || all_vary_) || sizes_fixed_) return literal(value.value);
  sizes_.names.push_back(lowercase(name));
  sizes_.values.push_back(value.value);
  return concat("((index_t)sizes.", sizes_.names.back(), ')');
}

void KernelBuilder::strides(std::string_view prefix, const Tensor& tensor) {
  for (int dim = 0; dim < kDims; ++dim) define(concat(prefix, "_STRIDE_", "NCDHW"[dim]), stride_of(tensor.dims[dim]));
}

void KernelBuilder::geometry(const Conv& conv) {
  size("BATCH", conv.n);
  define("GROUPS", conv.groups);
  define("GROUP_C", conv.group_c());
  define("GROUP_K", conv.group_k());
  for (int index = 0; index < 3; ++index) {
    const Axis& axis = conv.axes[index];
    const char letter = "DHW"[index];
    define(concat("IN_", letter), size_of(conv.x.dims[kDepth + index]));
    define(concat("OUT_", letter), size_of(conv.y.dims[kDepth + index]));
    define(concat("FILTER_", letter), axis.filter);
    define(concat("STRIDE_", letter), axis.stride);
    define(concat("DILATION_", letter), axis.dilation);
    define(concat("PAD_", letter), axis.pad);
  }
  strides("X", conv.x);
  strides("W", conv.w);
  strides("Y", conv.y);
  strides("RESIDUAL", conv.residual);
}

void KernelBuilder::fix_sizes() {
  require(!dynamic_, "compiles sizes in, which dynamic=1 forbids");
  sizes_fixed_ = true;
}

void KernelBuilder::cover(double offset) { wide_ = wide_ || offset >= kNarrowIndexLimit; }

void KernelBuilder::include(std::string path, std::string placeholder, std::string instance) {
  program_.fragments.push_back({std::move(path), std::move(placeholder), std::move(instance)});
}

void KernelBuilder::substitute(std::string_view path, const std::string& other_path) {
  for (Fragment& fragment : program_.fragments) {
    if (fragment.path == path) fragment.path = other_path;
  }
}

void KernelBuilder::element_type(std::string name, Type type) {
  include(concat("common/types/", name_of(type), ".cl"), "element_", std::move(name) + '_');
}

void KernelBuilder::option(std::string_view compiler_option) {
  program_.options += concat(program_.options.empty() ? "" : " ", compiler_option);
}

void KernelBuilder::buffer(const Tensor& tensor) {
  cover(product(tensor.span()));
  arguments_.emplace_back(BufferArgument{tensor.role, tensor.type, tensor.workspace_offset});
}

void KernelBuilder::optional_buffer(bool present, Role role, Type type) {
  arguments_.emplace_back(AbsentBuffer{});
  if (present) arguments_.back().emplace<BufferArgument>(BufferArgument{role, type});
}

void KernelBuilder::output(const Output& output, int vector) {
  const Epilogue& epilogue = output.epilogue;
  const Type bias_type = epilogue.bias.value_or(Type::f32);
  define("BLENDS", epilogue.blends);
  define("HAS_BIAS", epilogue.bias.has_value());
  define("HAS_SCALES", epilogue.scales);
  define("RESIDUAL", static_cast<int>(epilogue.residual));
  define("ACT", static_cast<int>(epilogue.act));
  const float slope = epilogue.act == Activation::leaky_relu ? epilogue.act_param : 0;
  define("ACT_PARAM_BITS", concat(std::bit_cast<uint32_t>(slope), 'u'));
  define("RESULT_IS_EXACT", output.tensor.type == Type::i32);
  define("RESULT_VECTOR", vector);
  element_type("result", output.tensor.type);
  element_type("bias", bias_type);
  include("common/epilogue.cl");
  include("common/store.cl");

  buffer(output.tensor);
  optional_buffer(epilogue.residual != Residual::none, Role::residual, output.tensor.type);
  optional_buffer(epilogue.bias.has_value(), Role::bias, bias_type);
  optional_buffer(epilogue.scales, Role::scales, Type::f32);
  optional_buffer(epilogue.act == Activation::prelu, Role::slopes, Type::f32);
  arguments_.emplace_back(Blend::alpha);
  arguments_.emplace_back(Blend::beta);
}

void KernelBuilder::launch(Recipe& recipe, int64_t groups, int group_size) {
  if (sizes_.names.empty()) sizes_ = {{"unused"}, {0}};
  define("GROUP_SIZE", literal(group_size));
  define("SIZE_MEMBERS", join(sizes_.names, ", "));
  define("index_t", wide_ ? "long" : "int");
  arguments_.emplace_back(std::move(sizes_));
  recipe.launches.push_back({recipe.add(program_), program_.name, groups, group_size, std::move(arguments_)});
}

}  // namespace clconv::core
