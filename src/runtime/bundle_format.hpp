// Cache entries as one block of bytes. docs/bundles.md gives the format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/disk_cache.hpp"

namespace clconv::core {

inline constexpr int64_t kBundleVersion = 1;
inline constexpr size_t kMaxBundleBytes = size_t{1} << 30U;
inline constexpr size_t kMaxBundleEntries = size_t{1} << 16U;

struct BundleEntry {
  enum class Kind { program, verdict, tuning };

  Kind kind;
  CacheEntry entry;

  bool operator==(const BundleEntry&) const = default;
};

using Bundle = std::vector<BundleEntry>;

/// Throws Status::unsupported past the limits.
std::string encode_bundle(const Bundle& bundle);

/// Bundles that follow one another are one. Throws Status::unsupported for a newer version and past the limits, and
/// Status::invalid_argument for all else that is wrong.
Bundle decode_bundle(std::string_view bytes);

}  // namespace clconv::core
