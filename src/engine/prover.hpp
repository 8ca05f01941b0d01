#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <set>
#include <utility>

#include "engine/probes.hpp"
#include "engine/settings.hpp"
#include "runtime/entry_table.hpp"
#include "runtime/program_cache.hpp"

namespace clconv::core {

/// Keeps a device's paths and limits honest: each path is probed before its first use, once for a driver.
class Prover {
 public:
  /// With no `id` the card is absent, and its paths are taken on trust. `disk` and `settings` are borrowed.
  Prover(cl_device_id id, DeviceInfo device, DiskCache& disk, const EngineSettings& settings);

  /// The device as it is known now. A failed probe makes a new one, and the old stay valid and unchanged.
  const DeviceInfo& device() const { return *current_; }

  /// The device before any probe.
  const DeviceInfo& claimed() const { return *claimed_; }

  /// Afterwards the device has its driver's flaws, and no higher limits than that allows a small kernel.
  void gauge(const Site& site, ProgramCache& programs);

  /// Afterwards each of the paths is proved, or has an obstacle; a stand-in throws if one fails. `chained` is as in
  /// probe_set_for.
  void prove(const std::set<Path>& paths, Type chained = Type::f16);

  /// Runs the probes whatever is known of them, and returns why they failed, or "". A failure takes effect at once,
  /// and a success after a failure in later engines.
  std::string prove_again(Path path, const ProbeSet& set);

  /// Takes a verdict from a bundle. One that was reached on this machine counts for more.
  void adopt(CacheEntry verdict) { adopted_.store(std::move(verdict)); }

  /// All that another engine needs to know what this one does, in whatever order it comes to the paths.
  EntriesByKey verdicts();

 private:
  std::optional<CacheEntry> earlier_verdict(const ProbeSet& set);
  bool has_proved_all_of(const ProbeSet& set) const;
  std::string verdict_key(const ProbeSet& set) const;
  std::string run_and_record(const ProbeSet& set);
  void settle(Path path, Type chained);
  void obstruct(Path path, const std::string& obstacle);

  cl_device_id id_;
  DiskCache& disk_;
  const EngineSettings& settings_;
  std::mutex mutex_;
  std::deque<DeviceInfo> history_;
  const DeviceInfo* claimed_;
  std::atomic<const DeviceInfo*> current_;
  std::set<Path> proved_;
  std::atomic<bool> is_gauged_;
  EntryTable adopted_;
  EntriesByKey verdicts_;  // that this engine has reached or relied on
};

}  // namespace clconv::core
