#include "base/text.hpp"
#include "cli/sweep.hpp"
#include "cli/table.hpp"

namespace clconv::cli {
namespace {

/// Exact data over a result full of NaN, then real data blended into an earlier result.
std::vector<core::TrialOptions> trial_options() {
  core::TrialOptions exact;
  exact.data = core::Data::exact;
  core::TrialOptions rounded;
  rounded.alpha = 0.75F;
  rounded.beta = -0.5F;
  return {exact, rounded};
}

void demand_same_bits(core::Trial& trial, const core::Subject& subject, int runs) {
  const uint64_t first = trial.digest(subject);
  for (int run = 2; run <= runs; ++run) {
    if (trial.digest(subject) != first) throw std::runtime_error(core::concat("run ", run, " differs from the first"));
  }
}

/// Returns the verdict on real data.
core::Verdict examine(const Examinee& examinee, int runs) {
  core::Trial& exact = *examinee.trials.front();
  core::Trial& rounded = *examinee.trials.back();
  demand(exact.verify(examinee.subject));
  core::Verdict verdict = rounded.verify(examinee.subject);
  demand(verdict);
  if (runs > 1) {
    // Atomics add in any order, so they promise the same bits only where every sum is exact.
    demand_same_bits(exact, examinee.subject, runs);
    if (examinee.attempt.on->fields.deterministic) demand_same_bits(rounded, examinee.subject, runs);
  }
  return verdict;
}

}  // namespace

Exit check_command(const Options& options, Console& console) {
  Sweep sweep(options, console);
  const std::vector<Column> columns = {
      {"result"}, {"name", sweep.label_width()}, {"pass", 11}, {"elements", 16, true}, {"L2 error", 0, true},
      {"kernel"}};
  console.print(aligned_line(columns, headings(columns)));
  const auto print_verdict = [&](const Examinee& examinee) {
    const core::Verdict verdict = examine(examinee, options.repeat);
    const Case& on = *examinee.attempt.on;
    const std::string elements =
        core::concat(examinee.trials.back()->sampled() ? "sample of " : "all ", verdict.checked);
    console.print(aligned_line(
        columns, {"ok", on.label(), on.pass(), elements, scientific(verdict.relative_l2), examinee.plan.kernel()}));
  };
  return sweep.run({.trials = trial_options(), .examine = print_verdict});
}

}  // namespace clconv::cli
