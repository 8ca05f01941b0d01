#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "runtime/disk_cache.hpp"

namespace clconv::core {

using EntriesByKey = std::map<std::string, CacheEntry>;

/// Cache entries in memory, for any number of threads.
class EntryTable {
 public:
  std::optional<CacheEntry> load(const std::string& key) const {
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find(key);
    return found == entries_.end() ? std::nullopt : std::optional(found->second);
  }

  void store(CacheEntry entry) {
    const std::scoped_lock lock(mutex_);
    CacheEntry& place = entries_[entry.key];
    place = std::move(entry);
  }

  EntriesByKey all() const {
    const std::scoped_lock lock(mutex_);
    return entries_;
  }

 private:
  mutable std::mutex mutex_;
  EntriesByKey entries_;
};

}  // namespace clconv::core
