// Values that outlive the process, one a file. Several processes may share the folder.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/log.hpp"

namespace clconv::core {

/// A file holds its whole key, so two keys with one digest cannot be mistaken for each other.
struct CacheEntry {
  std::string key;
  std::string value;
  std::string note;  // for people, such as a build log

  bool operator==(const CacheEntry&) const = default;
};

std::string encode_cache_entry(const CacheEntry& entry);

/// Nothing if the bytes are damaged, or were written by something else.
std::optional<CacheEntry> decode_cache_entry(std::string_view bytes);

/// Whatever goes wrong on disk costs a warning and a miss.
class DiskCache {
 public:
  /// An empty `folder` switches it off.
  DiskCache(std::string folder, uint64_t limit_bytes, Log log);

  bool enabled() const { return !folder_.empty(); }
  std::optional<CacheEntry> load(std::string_view key) const;

  /// Then removes the entries that were used longest ago, until the rest fit the limit.
  void store(const CacheEntry& entry);

 private:
  std::string path_of(std::string_view key) const;
  void trim() const;

  std::string folder_;
  uint64_t limit_bytes_;
  Log log_;
  std::atomic<bool> warned_of_writing_ = false;
};

}  // namespace clconv::core
