#include "engine/prover.hpp"

#include <algorithm>
#include <utility>

#include "algorithms/common/refusal.hpp"
#include "base/error.hpp"
#include "device/stand_in.hpp"
#include "engine/gauge.hpp"
#include "engine/probe_attempt.hpp"
#include "problem/problem_text.hpp"
#include "runtime/compile_gate.hpp"
#include "runtime/files.hpp"
#include "runtime/program_cache.hpp"

namespace clconv::core {

Prover::Prover(cl_device_id id, DeviceInfo device, DiskCache& disk, const EngineSettings& settings)
    : id_(id),
      disk_(disk),
      settings_(settings),
      history_{std::move(device)},
      claimed_(&history_.front()),
      current_(claimed_),
      is_gauged_(id == nullptr || !needs_gauging(*claimed_)) {}

void Prover::gauge(const Site& site, ProgramCache& programs) {
  if (is_gauged_) return;
  const std::scoped_lock lock(mutex_);
  if (is_gauged_) return;
  try {
    current_ = &history_.emplace_back(gauged(site, device(), programs));
    if (device().has_flawed_driver())
      settings_.log.warn("each plan is checked before it is used, since the driver ", flaws_of(device()));
  } catch (const Error& error) {
    if (error.status() != Status::build_failed) throw;
    settings_.log.warn("the device's limits are taken on trust: ", error.what());
  }
  is_gauged_ = true;
}

void Prover::prove(const std::set<Path>& paths, Type chained) {
  if (id_ == nullptr || paths.empty()) return;
  const std::scoped_lock lock(mutex_);
  // The later paths build on the earlier ones, so one probe often settles several.
  for (auto path = paths.rbegin(); path != paths.rend() && device().can_use(*path); ++path) {
    if (!proved_.contains(*path)) settle(*path, chained);
  }
}

std::string Prover::prove_again(Path path, const ProbeSet& set) {
  const std::scoped_lock lock(mutex_);
  std::string failure = run_and_record(set);
  if (!failure.empty() && device().can_use(path)) obstruct(path, "it failed its probe: " + failure);
  return failure;
}

EntriesByKey Prover::verdicts() {
  const std::scoped_lock lock(mutex_);
  EntriesByKey all = verdicts_;
  all.merge(adopted_.all());
  // A path that another's probe has settled has no verdict of its own yet.
  for (const Path path : proved_) {
    for (const Type chained : {Type::f16, Type::f32}) {
      unless_refused([&] {
        const ProbeSet set = probe_set_for(path, device(), settings_.probes, chained);
        if (set.cases.empty() || !has_proved_all_of(set)) return;
        const std::string key = verdict_key(set);
        all.try_emplace(key, CacheEntry{key, "", ""});
      });
    }
  }
  return all;
}

bool Prover::has_proved_all_of(const ProbeSet& set) const {
  return std::ranges::all_of(set.cases,
                             [&](const ProbeCase& one) { return std::ranges::includes(proved_, one.recipe.paths); });
}

std::optional<CacheEntry> Prover::earlier_verdict(const ProbeSet& set) {
  const std::string key = verdict_key(set);
  if (const auto own = verdicts_.find(key); own != verdicts_.end()) return own->second;
  std::optional<CacheEntry> verdict = disk_.load(key);
  if (!verdict) verdict = adopted_.load(key);
  if (verdict) verdicts_[key] = *verdict;
  return verdict;
}

void Prover::settle(Path path, Type chained) {
  try {
    const ProbeSet set = probe_set_for(path, device(), settings_.probes, chained);
    if (!set.cases.empty()) {
      const std::optional<CacheEntry> known = earlier_verdict(set);
      const std::string failure = known ? known->value : run_and_record(set);
      if (!failure.empty()) {
        const std::string obstacle =
            concat("it failed its probe", known ? " earlier (`clconv selftest` tries again)" : "", ": ", failure);
        if (device().hardware) give_up_standing_in(device(), path, obstacle);
        return obstruct(path, obstacle);
      }
    }
    proved_.insert(path);
    if (path == Path::nvidia_chain && chained == Type::f32)
      return;  // it has copied with nvidia-mma, but not multiplied
    for (const ProbeCase& passed : set.cases) proved_.insert(passed.recipe.paths.begin(), passed.recipe.paths.end());
  } catch (const Error& error) {
    if (error.status() != Status::unsupported) throw;
    obstruct(path, concat("it cannot be probed: ", error.what()));
  }
}

std::string Prover::verdict_key(const ProbeSet& set) const {
  std::string key = identity_of(device());
  for (const auto& [problem, kernel, recipe] : set.cases) {
    key += concat("probe ", key_of(problem), ' ', kernel, '\n');
    for (const Program& program : recipe.programs) key += digest_of(key_of(assemble(program))) + '\n';
  }
  return key;
}

std::string Prover::run_and_record(const ProbeSet& set) {
  CompileGate::pass();
  const std::string key = verdict_key(set);
  std::optional<ProbeAttempt> attempt;
  const ProbeResult result = run_probes(id_, set, settings_.probe_patience, [&] {
    const size_t ended = attempt.emplace(settings_, key).unfinished();
    return ended > 1 ? concat(ended, " processes in a row ended while it ran") : "";  // one may have been interrupted
  });
  if (result.lasting) {
    const CacheEntry verdict{key, result.failure, ""};
    verdicts_[key] = verdict;
    disk_.store(verdict);
  }
  return result.failure;
}

void Prover::obstruct(Path path, const std::string& obstacle) {
  DeviceInfo& changed = history_.emplace_back(device());
  changed.state(path).obstacle = obstacle;
  current_ = &changed;
  settings_.log.warn(name_of(path), " is not used, since ", obstacle);
}

}  // namespace clconv::core
