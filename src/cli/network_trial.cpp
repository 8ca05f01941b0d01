#include "cli/network_trial.hpp"

#include "cli/plan_subject.hpp"
#include "problem/problem_text.hpp"

namespace clconv::cli {

NetworkTrial::NetworkTrial(const Engine& engine, core::Testbed& testbed, std::span<const NetworkCall> calls,
                           const core::TrialOptions& options, const SequenceOptions& sequence_options)
    : testbed_(&testbed),
      sequence_(record(engine, calls, options), sequence_options),
      workspace_(testbed, static_cast<int64_t>(sequence_.workspace_bytes()), CLCONV_WORKSPACE_ALIGNMENT,
                 options.placement, core::kNanByte),
      prepared_w_(testbed, static_cast<int64_t>(sequence_.prepared_w_bytes()), CLCONV_WORKSPACE_ALIGNMENT,
                  options.placement, core::kNanByte) {
  if (prepared_w_.bytes() == 0) return;
  sequence_ = sequence_.prepared(testbed.queue(), prepared_w_.get(), static_cast<size_t>(prepared_w_.offset()));
}

Recording NetworkTrial::record(const Engine& engine, std::span<const NetworkCall> calls,
                               const core::TrialOptions& options) {
  Recording recording(engine);
  core::TrialOptions own = options;
  for (const auto& [problem, plan_options] : calls) {
    const core::TrialCall call = trials_.emplace_back(*testbed_, problem, own).prepare();
    recording.add(Problem(core::text_of(problem)), tensors_of(call), {call.alpha, call.beta, plan_options});
    ++own.seed;  // so that a call which reads a twin's operands is wrong
  }
  return recording;
}

void NetworkTrial::submit() const {
  sequence_.submit(testbed_->queue(), workspace_.get(), {}, static_cast<size_t>(workspace_.offset()));
}

void NetworkTrial::run_afresh() {
  for (core::Trial& trial : trials_) trial.prepare();
  workspace_.poison();
  submit();
  core::check_cl(clFinish(testbed_->queue()), "clFinish");
}

std::vector<core::Verdict> NetworkTrial::verify() {
  run_afresh();
  const std::vector<CallInfo> calls = sequence_.calls();
  std::vector<core::Verdict> verdicts;
  verdicts.reserve(trials_.size());
  for (core::Trial& trial : trials_)
    verdicts.push_back(trial.examine(core::summation_of(calls[verdicts.size()].kernel)));
  if (!verdicts.empty() && verdicts.back().passed()) verdicts.back().failure = workspace_.guard_damage("the workspace");
  if (!verdicts.empty() && verdicts.back().passed())
    verdicts.back().failure = prepared_w_.guard_damage("the prepared filters");
  return verdicts;
}

std::vector<uint64_t> NetworkTrial::digests() {
  run_afresh();
  std::vector<uint64_t> all;
  all.reserve(trials_.size());
  for (const core::Trial& trial : trials_) all.push_back(trial.digest());
  return all;
}

core::Timing NetworkTrial::time(const core::TimingOptions& options) const {
  return core::time_calls(testbed_->queue(), [this] { submit(); }, options);
}

}  // namespace clconv::cli
