#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "base/once_cache.hpp"
#include "runtime/compiler.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/log.hpp"

namespace clconv::core {

using SharedProgram = std::shared_ptr<const BuiltProgram>;

/// Lines that name a device and its driver, to begin the key of whatever depends on them.
std::string identity_of(const DeviceInfo& device);

/// Programs from memory, else from disk, else from the compiler. With no context, they hold only their source.
class ProgramCache {
 public:
  ProgramCache(const Site& site, std::string identity, DiskCache& disk, Log log);

  SharedProgram get(const Source& source);

  uint64_t compiled() const { return compiled_; }
  uint64_t loaded() const { return loaded_; }

 private:
  static constexpr size_t kCapacity = 512;

  SharedProgram load(const Source& source, const std::string& key);
  SharedProgram compile_and_store(const Source& source, const std::string& key);

  Site site_;
  std::string identity_;
  DiskCache& disk_;
  Log log_;
  OnceCache<BuiltProgram> memory_{kCapacity};
  std::atomic<uint64_t> compiled_ = 0, loaded_ = 0;
};

}  // namespace clconv::core
