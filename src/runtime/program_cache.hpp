#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "base/once_cache.hpp"
#include "runtime/compiler.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/entry_table.hpp"
#include "runtime/log.hpp"

namespace clconv::core {

using SharedProgram = std::shared_ptr<const BuiltProgram>;

/// Lines that name a device and its driver, to begin the key of whatever depends on them.
std::string identity_of(const DeviceInfo& device);

/// Programs from memory, else from a bundle, the disk or the compiler. With no context, they hold only their source.
class ProgramCache {
 public:
  ProgramCache(const Site& site, std::string identity, DiskCache& disk, Log log);

  SharedProgram get(const Source& source);

  /// Takes a program from a bundle. The driver sees it when it is first wanted.
  void adopt(CacheEntry entry) { adopted_.store(std::move(entry)); }

  /// Those that were adopted, and those that are still in memory, here or in a plan.
  EntriesByKey entries() const;

  uint64_t compiled() const { return compiled_; }
  uint64_t loaded() const { return loaded_; }

 private:
  static constexpr size_t kCapacity = 512;

  SharedProgram load(const Source& source, std::optional<CacheEntry> entry);
  SharedProgram compile_and_store(const Source& source, const std::string& key);
  void keep_track_of(const SharedProgram& program);

  Site site_;
  std::string identity_;
  DiskCache& disk_;
  Log log_;
  OnceCache<BuiltProgram> memory_{kCapacity};
  EntryTable adopted_;
  mutable std::mutex mutex_;
  std::vector<std::weak_ptr<const BuiltProgram>> built_;  // under the mutex
  std::atomic<uint64_t> compiled_ = 0, loaded_ = 0;
};

}  // namespace clconv::core
