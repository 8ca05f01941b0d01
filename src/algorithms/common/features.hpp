// What a problem may ask for that an algorithm must be written to handle. Each algorithm lists those that it handles,
// so one that is added here is refused by all until they say otherwise.
#pragma once

#include <bit>
#include <cstdint>
#include <initializer_list>

#include "problem/conv.hpp"

namespace clconv::core {

enum class Feature {
  fwd,
  bwd_data,
  bwd_weights,
  f32,
  f16,
  bf16,
  i8,  // any bytes
  groups,
  upsample,
  shift,
  dynamic,
  strict_math,
  padded_source,  // a pad_mode in the passes that read x
  padded_result,  // and in bwd-data, where the padding's gradient goes back into the image
  nearest,
  pixel_shuffle,
  source_prologue,
  factor_prologue,  // of a transposed layer's weight gradient
  unsigned_bytes,   // in either operand
  zero_points,      // of the operands
};

class Features {
 public:
  constexpr Features(Feature feature) : bits_(uint64_t{1} << static_cast<int>(feature)) {}
  constexpr Features(std::initializer_list<Features> sets) {
    for (const Features set : sets) bits_ |= set.bits_;
  }

  constexpr bool has(Feature feature) const { return (bits_ & Features(feature).bits_) != 0; }
  constexpr bool empty() const { return bits_ == 0; }
  constexpr Feature first() const { return static_cast<Feature>(std::countr_zero(bits_)); }

  constexpr Features without(Features others) const {
    others.bits_ = bits_ & ~others.bits_;
    return others;
  }

 private:
  uint64_t bits_ = 0;
};

inline constexpr Features kEveryPass = {Feature::fwd, Feature::bwd_data, Feature::bwd_weights};
inline constexpr Features kHalfTypes = {Feature::f16, Feature::bf16};
inline constexpr Features kFloatTypes = {Feature::f32, kHalfTypes};

Features features_of(const Conv& conv);

/// Refuses a problem that has a feature beyond those `handled`.
void require_features(const Conv& conv, Features handled);

}  // namespace clconv::core
