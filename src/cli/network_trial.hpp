// Where a sequence meets trials, for the tool and the tests: each of its calls has a trial's operands to itself.
#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "clconv/clconv.hpp"
#include "trial/trial.hpp"

namespace clconv::cli {

struct NetworkCall {
  core::Problem problem;
  PlanOptions options{};
};

class NetworkTrial {
 public:
  /// Makes the data, and plans the sequence. `testbed` is borrowed.
  NetworkTrial(const Engine& engine, core::Testbed& testbed, std::span<const NetworkCall> calls,
               const core::TrialOptions& options, const SequenceOptions& sequence_options = {});

  const Sequence& sequence() const { return sequence_; }
  bool sampled(size_t call) const { return trials_.at(call).sampled(); }

  /// Runs it once, on results and a workspace full of NaN, and gives a verdict on each call.
  std::vector<core::Verdict> verify();

  /// Runs it in the same way, and hashes what each call wrote.
  std::vector<uint64_t> digests();

  core::Timing time(const core::TimingOptions& options) const;

 private:
  Recording record(const Engine& engine, std::span<const NetworkCall> calls, const core::TrialOptions& options);
  void submit() const;
  void run_afresh();

  core::Testbed* testbed_;
  std::deque<core::Trial> trials_;
  Sequence sequence_;
  core::GuardedBuffer workspace_, prepared_w_;
};

}  // namespace clconv::cli
