#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "device/device_info.hpp"
#include "runtime/log.hpp"
#include "select/tuning_table.hpp"

namespace clconv::core {

/// One device's tuning table in memory, and its file, which other processes may be adding to. What they add is seen at
/// the next look. Trouble with reading costs a warning.
class TuningStore {
 public:
  static constexpr std::chrono::seconds kLockPatience{30};

  /// With an empty `folder` there is no file.
  TuningStore(std::string folder, const DeviceInfo& device, Log log);

  Measurements find(const std::string& problem_key) const;
  std::string text() const;

  /// Writes the file if that can be done at once, and otherwise leaves it to save().
  void record(const std::string& problem_key, const Measurements& measurements);

  /// Takes the valid problems of the tables for this device, whatever their driver, saves them, and returns how many
  /// there were. Throws if there are none because the text is damaged or too new.
  size_t import(std::string_view text);

  /// Takes a bundle's table, in memory only. What was measured on this machine stays.
  void adopt(TuningTable table);

  /// Leaves to save() what is known of a problem and is not in the file, such as a bundle's results.
  void keep(const std::string& problem_key);

  /// Writes what the file still lacks, or throws Status::file_error. Either way it serves this store, and the next
  /// write tries again.
  void save(std::chrono::seconds patience = kLockPatience);

 private:
  /// What the file held when it was last read.
  struct Reading {
    TuningTable table;
    std::optional<std::string> stamp{};
    std::string digest{};    // so that the same contents are not parsed and warned of again
    std::string obstacle{};  // why it must not be replaced
  };

  TuningTable blank_table() const { return {device_, driver_}; }
  std::string path() const;
  void add(const TuningTable& additions);
  void remove_drafts(bool locked) const;

  // These need the mutex.
  void refresh() const;
  void reread() const;
  Reading interpret(std::string_view text) const;

  std::string device_, driver_, folder_, name_;
  Log log_;
  mutable std::mutex mutex_;
  mutable TuningTable table_;
  mutable Reading file_;
  TuningTable unsaved_;
};

}  // namespace clconv::core
