#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <string_view>

#include "device/device_info.hpp"
#include "runtime/log.hpp"
#include "select/tuning_table.hpp"

namespace clconv::core {

/// One device's tuning table in memory, and its file, which other processes may be adding to. Whatever goes wrong with
/// the file costs a warning.
class TuningStore {
 public:
  /// With an empty `folder` there is no file.
  TuningStore(const std::string& folder, const DeviceInfo& device, Log log);

  Measurements find(const std::string& problem_key) const;
  std::string text() const;

  void record(const std::string& problem_key, const Measurements& measurements);

  /// Takes the valid problems of the tables for this device, whatever their driver, and returns how many there were.
  size_t import(std::string_view text);

  /// Picks up what other processes have written.
  void refresh();

 private:
  struct FileContents {
    TuningTable table;
    bool replaceable = true;
  };

  TuningTable blank_table() const { return {device_, driver_}; }
  FileContents read() const;
  void add(const TuningTable& additions);

  std::string device_, driver_, path_;
  Log log_;
  mutable std::mutex mutex_;
  TuningTable table_;
  std::atomic<bool> warned_of_writing_ = false;
};

}  // namespace clconv::core
