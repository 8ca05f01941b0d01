#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

namespace clconv::core {

/// Keeps the most recently used of some values that are costly to make. Threads that want the same value make it once,
/// and different values are made side by side. A failure is not remembered.
template <typename Value>
class OnceCache {
 public:
  explicit OnceCache(size_t capacity) : capacity_(capacity) {}

  template <typename Make>
  std::shared_ptr<const Value> get(const std::string& key, const Make& make) {
    const std::shared_ptr<Slot> slot = slot_for(key);
    const std::scoped_lock making(slot->mutex);
    if (!slot->value) slot->value = make();
    return slot->value;
  }

  void clear() {
    const std::scoped_lock lock(mutex_);
    slots_.clear();
  }

 private:
  struct Slot {
    std::mutex mutex;
    std::shared_ptr<const Value> value;
    uint64_t last_use = 0;  // under the cache's mutex
  };

  std::shared_ptr<Slot> slot_for(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    auto found = slots_.find(key);
    if (found == slots_.end()) {
      if (slots_.size() >= capacity_) slots_.erase(std::min_element(slots_.begin(), slots_.end(), used_earlier));
      found = slots_.emplace(key, std::make_shared<Slot>()).first;
    }
    found->second->last_use = ++uses_;
    return found->second;
  }

  using Slots = std::unordered_map<std::string, std::shared_ptr<Slot>>;
  static bool used_earlier(const typename Slots::value_type& a, const typename Slots::value_type& b) {
    return a.second->last_use < b.second->last_use;
  }

  size_t capacity_;
  std::mutex mutex_;
  Slots slots_;
  uint64_t uses_ = 0;
};

}  // namespace clconv::core
