// Operands that are unsigned, or have zero points.
#pragma once

#include "algorithms/common/features.hpp"
#include "algorithms/common/refusal.hpp"
#include "codegen/kernel_builder.hpp"
#include "problem/conv.hpp"

namespace clconv::core {

inline constexpr Features kByteTypes = {Feature::i8, Feature::unsigned_bytes, Feature::zero_points};

/// The type in which kernels move the operands. Bytes of either kind are i8 until they are multiplied.
inline Type carried_type(const Conv& conv) { return is_byte(conv.operand_type()) ? Type::i8 : conv.operand_type(); }

inline bool has_unsigned_source(const Conv& conv) { return conv.operand_type() == Type::u8; }
inline bool has_unsigned_factor(const Conv& conv) { return conv.w.type == Type::u8; }

/// A u8 that is taken as an i8 has a zero point too.
inline bool has_source_zero(const Conv& conv) { return has_unsigned_source(conv) || conv.zero_points.source; }
inline bool has_factor_zero(const Conv& conv) {
  return has_unsigned_factor(conv) || conv.zero_points.factor != FilterZero::none;
}

/// Sets IS_QUANTISED. If it is, also the parameters of common/quantised.cl, and adds the zero points as arguments.
void describe_quantised(const Conv& conv, KernelBuilder& kernel);

/// How many products of the problem's bytes a float sums without rounding.
int64_t exact_float_terms(const Conv& conv);

/// Why `terms` are too many for that.
Obstacle inexactness(int64_t terms, int64_t exact_terms);

inline bool is_quantised(const Conv& conv) {
  return has_unsigned_source(conv) || has_unsigned_factor(conv) || conv.zero_points.is_present();
}

}  // namespace clconv::core
