#include "engine/probe_attempt.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace clconv::core {

ProbeAttempt::ProbeAttempt(const EngineSettings& settings, const std::string& verdict_key) {
  if (settings.cache_dir.empty()) return;
  const std::string folder = settings.cache_dir + "/probes/";
  try {
    turn_.emplace(folder + "lock", std::chrono::ceil<std::chrono::seconds>(settings.probe_patience));
    for (const Draft& draft : drafts_in(folder)) remove_file(draft.path);
    note_path_ = folder + digest_of(verdict_key);
    const std::string earlier = read_file(note_path_, Access::owner_only).value_or("");
    unfinished_ = static_cast<size_t>(std::ranges::count(earlier, '\n'));
    write_file(note_path_, earlier + "started\n", Access::owner_only, Outlasts::power_cut);
  } catch (const Error& error) {
    settings.log.warn("should this probe end the process, that will not be remembered: ", error.what());
  }
}

ProbeAttempt::~ProbeAttempt() {
  if (!note_path_.empty()) remove_file(note_path_);
}

}  // namespace clconv::core
