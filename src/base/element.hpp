// The words that problems, recipes and the runtime share: element types, and the roles of a call's buffers.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace clconv::core {

/// The values are those of clconv_type.
enum class Type { f32, f16, bf16, i8, i32, u8 };
inline constexpr std::array<std::string_view, 6> kTypeNames = {"f32", "f16", "bf16", "i8", "i32", "u8"};

constexpr std::string_view name_of(Type type) { return kTypeNames.at(static_cast<size_t>(type)); }
constexpr int bytes_of(Type type) { return std::array{4, 2, 2, 1, 4, 1}.at(static_cast<size_t>(type)); }
constexpr bool is_byte(Type type) { return type == Type::i8 || type == Type::u8; }
constexpr bool is_integer(Type type) { return is_byte(type) || type == Type::i32; }

/// The type that products of `operand` values are summed in.
constexpr Type sum_type(Type operand) { return is_integer(operand) ? Type::i32 : Type::f32; }

/// Up to `y_zero`, the values are those of clconv_role. The plan owns the shifts.
enum class Role {
  x,
  w,
  y,
  bias,
  scales,
  slopes,
  residual,
  in_scales,
  in_shifts,
  x_zero,
  w_zero,
  y_zero,
  shifts,
  prepared_w,
  workspace
};
inline constexpr std::array<std::string_view, 15> kRoleNames = {
    "x",         "w",      "y",      "bias",   "scales", "slopes",     "residual", "in_scales",
    "in_shifts", "x_zero", "w_zero", "y_zero", "shifts", "prepared_w", "workspace"};

inline constexpr size_t kCallerRoleCount = static_cast<size_t>(Role::shifts);

constexpr std::string_view name_of(Role role) { return kRoleNames.at(static_cast<size_t>(role)); }

}  // namespace clconv::core
