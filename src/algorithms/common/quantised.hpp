// Operands that are unsigned, or have zero points.
#pragma once

#include "algorithms/common/features.hpp"
#include "codegen/kernel_builder.hpp"
#include "problem/conv.hpp"

namespace clconv::core {

inline constexpr Features kByteTypes = {Feature::i8, Feature::unsigned_bytes, Feature::zero_points};

/// The type in which kernels move the operands. Bytes of either kind are i8 until they are multiplied.
inline Type carried_type(const Conv& conv) { return is_byte(conv.operand_type()) ? Type::i8 : conv.operand_type(); }

inline bool has_unsigned_source(const Conv& conv) { return conv.operand_type() == Type::u8; }
inline bool has_unsigned_factor(const Conv& conv) { return conv.w.type == Type::u8; }

/// Sets IS_QUANTISED. If it is, also the parameters of common/quantised.cl, and adds the zero points as arguments.
void describe_quantised(const Conv& conv, KernelBuilder& kernel);

inline bool is_quantised(const Conv& conv) {
  return has_unsigned_source(conv) || has_unsigned_factor(conv) || conv.zero_points.is_present();
}

}  // namespace clconv::core
