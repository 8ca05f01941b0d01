// Lets any algorithm take a padding mode, `nearest`, a prologue or a shuffle, through a copy of one tensor. The
// registry gives it the `others`, among which it is itself.
#pragma once

#include <span>

#include "algorithms/common/algorithm.hpp"

namespace clconv::core::expand {

inline constexpr std::string_view kName = "expand";

/// Not dynamic: its workspace grows with the image.
inline constexpr Features kFeatures = {kEveryPass,
                                       kFloatTypes,
                                       Feature::i8,
                                       Feature::groups,
                                       Feature::upsample,
                                       Feature::shift,
                                       Feature::strict_math,
                                       Feature::padded_source,
                                       Feature::padded_result,
                                       Feature::nearest,
                                       Feature::pixel_shuffle,
                                       Feature::source_prologue,
                                       Feature::factor_prologue,
                                       Feature::unsigned_bytes,
                                       Feature::zero_points};

std::vector<Candidate> candidates(std::span<const Algorithm> others, const Conv& conv, const DeviceInfo& device);
void build(std::span<const Algorithm> others, const Conv& conv, const DeviceInfo& device, std::string_view config,
           Recipe& recipe);

}  // namespace clconv::core::expand
