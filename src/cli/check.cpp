#include "cli/check.hpp"

#include "base/text.hpp"
#include "cli/sweep.hpp"

namespace clconv::cli {
namespace {

void demand_same_bits(core::Trial& trial, const core::Subject& subject, int runs) {
  const uint64_t first = trial.digest(subject);
  for (int run = 2; run <= runs; ++run) {
    if (trial.digest(subject) != first) throw std::runtime_error(other_bits_in(run));
  }
}

}  // namespace

std::vector<core::TrialOptions> check_trials() {
  core::TrialOptions exact;
  exact.data = core::Data::exact;
  core::TrialOptions same_sign;
  same_sign.data = core::Data::same_sign;
  core::TrialOptions rounded;
  rounded.alpha = 0.75F;
  rounded.beta = -0.5F;
  return {exact, same_sign, rounded};
}

core::Verdict check_thoroughly(const Examinee& examinee, int runs) {
  core::Trial& exact = *examinee.trials.at(0);
  core::Trial& rounded = *examinee.trials.at(2);
  demand(exact.verify(examinee.subject));
  core::Verdict verdict = rounded.verify(examinee.subject);
  demand(verdict);
  if (const auto& same_sign = examinee.trials.at(1)) {
    const core::Verdict found = same_sign->verify(examinee.subject);
    if (!found.passed()) throw std::runtime_error("on same-sign data, " + found.failure);
  }
  const Case& on = *examinee.attempt.on;
  if (runs > 1 && promises_same_bits(on, core::Data::exact)) demand_same_bits(exact, examinee.subject, runs);
  if (runs > 1 && promises_same_bits(on, core::Data::rounded)) demand_same_bits(rounded, examinee.subject, runs);
  return verdict;
}

bool promises_same_bits(const Case& on, core::Data data) {
  return data == core::Data::exact || on.fields.deterministic;
}

std::string other_bits_in(int run) { return core::concat("run ", run, " differs from the first"); }

std::vector<Column> verdict_columns(size_t label_width) {
  return {{"result"}, {"name", label_width}, {"pass", 11}, {"elements", 16, true}, {"L2 error", 0, true}, {"kernel"}};
}

Cells verdict_cells(const Case& on, const core::Verdict& verdict, bool sampled, const std::string& kernel) {
  return {"ok",
          on.label(),
          on.pass(),
          core::concat(sampled ? "sample of " : "all ", verdict.checked),
          scientific(verdict.relative_l2),
          kernel};
}

Exit check_command(const Options& options, Console& console) {
  Sweep sweep(options, console);
  const std::vector<Column> columns = verdict_columns(sweep.label_width());
  print_headings(columns, options, console);
  const auto print_verdict = [&](const Examinee& examinee) {
    const core::Verdict verdict = check_thoroughly(examinee, options.repeat);
    const bool sampled = examinee.trials.back()->sampled();
    console.print(aligned_line(columns, verdict_cells(*examinee.attempt.on, verdict, sampled, examinee.plan.kernel())));
  };
  return sweep.run({.trials = check_trials(), .examine = print_verdict});
}

}  // namespace clconv::cli
