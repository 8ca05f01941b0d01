// Random data that is a function of an element's offset, so that the host and a device can make the same values
// without copying them. cl_kernels/trial/trial.cl has the counterpart of Pattern::at.
#pragma once

#include <bit>
#include <cstdint>

namespace clconv::core {

/// The finaliser of SplitMix64: every bit of the result depends on every bit of `value`.
constexpr uint64_t scramble(uint64_t value) {
  value = (value ^ (value >> 30U)) * 0xBF58476D1CE4E5B9U;
  value = (value ^ (value >> 27U)) * 0x94D049BB133111EBU;
  return value ^ (value >> 31U);
}

/// Number `counter` of the random sequence that `seed` names.
constexpr uint64_t random_bits(uint64_t seed, uint64_t counter) {
  return scramble(seed + (counter + 1) * 0x9E3779B97F4A7C15U);
}

struct Pattern {
  static constexpr uint32_t kAll = 1U << 16U;

  uint64_t seed = 0;
  uint32_t largest = 0;   // integers from -largest to largest; 0 means reals
  uint32_t kept = kAll;   // of every kAll integers, this many are not zero
  uint32_t exponent = 0;  // of the largest reals, biased as in an f32; they span four binades
  uint32_t fraction = 0;  // a mask of the bits of an f32's fraction that the element type has
  int32_t centre = 0;     // is added to the integers
  bool positive = false;  // before that, none is negative
  bool is_flat = false;   // every real is the largest, with the whole mask for its fraction

  float at(int64_t offset) const {
    if (is_flat) return std::bit_cast<float>(fraction | exponent << 23U);
    const uint64_t bits = random_bits(seed, static_cast<uint64_t>(offset));
    const auto low = static_cast<uint32_t>(bits);
    const auto high = static_cast<uint32_t>(bits >> 32U);
    if (largest == 0) return std::bit_cast<float>((low & (0x80000000U | fraction)) | (exponent - (high & 3U)) << 23U);
    if ((high & 0xFFFFU) >= kept) return static_cast<float>(centre);
    // Two's complement has one more negative value, which a full-range i8 must meet.
    const bool negative = !positive && (low >> 31U) != 0;
    const uint32_t choices = largest + (negative && largest == 127 ? 1 : 0);
    const auto size = static_cast<float>(1 + ((high >> 16U) * choices >> 16U));
    return static_cast<float>(centre) + (negative ? -size : size);
  }
};

}  // namespace clconv::core
