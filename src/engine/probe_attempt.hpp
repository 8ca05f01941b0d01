// Some drivers end the process when a kernel faults, which leaves no time to store a verdict.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "engine/settings.hpp"
#include "runtime/files.hpp"

namespace clconv::core {

/// Notes in the cache folder, for as long as it lives, that a probe is running. Attempts take turns, so a note that one
/// finds was left by a process that has ended. Without a usable folder it notes nothing.
class ProbeAttempt {
 public:
  ProbeAttempt(const EngineSettings& settings, const std::string& verdict_key);
  ProbeAttempt(const ProbeAttempt&) = delete;
  ProbeAttempt& operator=(const ProbeAttempt&) = delete;
  ~ProbeAttempt();

  /// How many processes in a row have ended during this probe.
  size_t unfinished() const { return unfinished_; }

 private:
  std::optional<FileLock> turn_;
  std::string note_path_;
  size_t unfinished_ = 0;
};

}  // namespace clconv::core
