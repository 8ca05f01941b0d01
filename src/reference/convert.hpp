// Elements on the host: their bits, and rounding to them.
#pragma once

#include <cstdint>

#include "base/element.hpp"

namespace clconv::core {

// These round once, to nearest even. Floating overflow gives infinity; an integer saturates, and NaN becomes 0.
uint16_t to_f16(double value);
uint16_t to_bf16(double value);
int8_t to_i8(double value);
int32_t to_i32(double value);

float from_f16(uint16_t bits);
float from_bf16(uint16_t bits);

/// Element `index` of an array of `type`, which need not be aligned.
double load_element(Type type, const void* array, int64_t index);
void store_element(Type type, void* array, int64_t index, double value);

/// What `value` reads as after it has been stored as `type`.
double round_to(Type type, double value);

/// The bits of a floating type's fraction: 23, 10 or 7.
int fraction_bits(Type type);

}  // namespace clconv::core
