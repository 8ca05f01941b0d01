// Turns a problem into a simpler equal one, for any of the `others`. The problem as it was stays a candidate too.
#pragma once

#include <span>

#include "algorithms/common/algorithm.hpp"

namespace clconv::core::rewrite {

inline constexpr std::string_view kName = "rewrite";

/// Not dynamic: what can be rewritten depends on the image's size.
inline constexpr Features kFeatures = {kEveryPass,      kFloatTypes,       Feature::i8,
                                       Feature::groups, Feature::upsample, Feature::strict_math};

std::vector<Candidate> candidates(std::span<const Algorithm> others, const Conv& conv, const DeviceInfo& device);
void build(std::span<const Algorithm> others, const Conv& conv, const DeviceInfo& device, std::string_view config,
           Recipe& recipe);

}  // namespace clconv::core::rewrite
