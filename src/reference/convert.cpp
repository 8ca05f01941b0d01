#include "reference/convert.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace clconv::core {
namespace {

/// Rounds to a 16-bit floating format, straight from the double: going through f32 would round twice.
template <unsigned kFractionBits>
uint16_t to_short_float(double value) {
  constexpr int kBias = (1 << (14 - kFractionBits)) - 1;
  constexpr uint64_t kInfinity = uint64_t{(2 * kBias) + 1} << kFractionBits;
  const auto bits = std::bit_cast<uint64_t>(value);
  const uint64_t sign = bits >> 63U << 15U;
  if (std::isnan(value)) return static_cast<uint16_t>(sign | kInfinity | 1U << (kFractionBits - 1));

  const int exponent = static_cast<int>(bits >> 52U & 0x7FFU) - 1023 + kBias;
  const int dropped = 52 - static_cast<int>(kFractionBits) + std::max(1 - exponent, 0);  // more for a subnormal
  if (dropped > 53) return static_cast<uint16_t>(sign);
  const uint64_t significand = (bits << 12U >> 12U) | uint64_t{1} << 52U;
  const uint64_t odd = significand >> dropped & 1U;
  const uint64_t rounded = (significand + (uint64_t{1} << (dropped - 1)) - 1 + odd) >> dropped;
  // The leading bit, and any carry out of the fraction, add to the exponent.
  const uint64_t size = (static_cast<uint64_t>(std::max(exponent - 1, 0)) << kFractionBits) + rounded;
  return static_cast<uint16_t>(sign | std::min(size, kInfinity));
}

template <typename Integer>
Integer to_integer(double value) {
  if (std::isnan(value)) return 0;
  using Limits = std::numeric_limits<Integer>;
  const double inside = std::clamp<double>(value, Limits::min(), Limits::max());
  const double nearest = std::round(inside);  // unlike nearbyint, whatever the thread's rounding mode
  return static_cast<Integer>(std::abs(nearest - inside) == 0.5 ? 2 * std::round(inside / 2) : nearest);
}

template <typename T>
T load(const void* array, int64_t index) {
  T element{};
  std::memcpy(&element, static_cast<const std::byte*>(array) + (index * int64_t{sizeof(T)}), sizeof(T));
  return element;
}

template <typename T>
void store(void* array, int64_t index, T element) {
  std::memcpy(static_cast<std::byte*>(array) + (index * int64_t{sizeof(T)}), &element, sizeof(T));
}

}  // namespace

uint16_t to_f16(double value) { return to_short_float<10>(value); }
uint16_t to_bf16(double value) { return to_short_float<7>(value); }
int8_t to_i8(double value) { return to_integer<int8_t>(value); }
int32_t to_i32(double value) { return to_integer<int32_t>(value); }

float from_f16(uint16_t bits) {
  const uint32_t size = bits & 0x7FFFU;
  const uint32_t bias_change = size >= 0x7C00U ? 255 - 31 : 127 - 15;
  const float value =
      size < 0x400U ? static_cast<float>(size) * 0x1p-24F : std::bit_cast<float>((size << 13U) + (bias_change << 23U));
  return bits == size ? value : -value;
}

float from_bf16(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16U); }

double load_element(Type type, const void* array, int64_t index) {
  switch (type) {
    case Type::f16: return from_f16(load<uint16_t>(array, index));
    case Type::bf16: return from_bf16(load<uint16_t>(array, index));
    case Type::i8: return load<int8_t>(array, index);
    case Type::u8: return load<uint8_t>(array, index);
    case Type::i32: return load<int32_t>(array, index);
    case Type::f32: break;
  }
  return load<float>(array, index);
}

void store_element(Type type, void* array, int64_t index, double value) {
  switch (type) {
    case Type::f32: store(array, index, static_cast<float>(value)); break;
    case Type::f16: store(array, index, to_f16(value)); break;
    case Type::bf16: store(array, index, to_bf16(value)); break;
    case Type::i8: store(array, index, to_i8(value)); break;
    case Type::u8: store(array, index, to_integer<uint8_t>(value)); break;
    case Type::i32: store(array, index, to_i32(value)); break;
  }
}

double round_to(Type type, double value) {
  std::array<std::byte, 4> element{};
  store_element(type, element.data(), 0, value);
  return load_element(type, element.data(), 0);
}

int fraction_bits(Type type) { return std::array{23, 10, 7}.at(static_cast<size_t>(type)); }

}  // namespace clconv::core
