#include "support/checks.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <limits>
#include <map>
#include <optional>

#include "base/text.hpp"
#include "problem/problem_text.hpp"
#include "problem/shapes.hpp"
#include "runtime/side_by_side.hpp"

namespace clconv::test {
namespace {

/// A problem with its pass spelled out, since the tool would otherwise take all three.
core::Problem one_pass(const std::string& words) { return core::parse_problem("pass=fwd " + words); }

void report(const core::Problem& problem, const std::string& kernel, const core::TrialOptions& options,
            const std::string& failure) {
  std::string command = "clconv check " + core::text_of(problem);
  if (!kernel.empty()) command += " --kernel " + kernel;
  if (const std::string target = engine_options().choose_as; !target.empty()) command += " --choose-as " + target;
  if (options.alpha != 1 || options.beta != 0)
    command += core::concat("  # with alpha ", options.alpha, " and beta ", options.beta);
  INFO(command);
  CHECK_MESSAGE(failure.empty(), failure);
}

std::string repeat_failure(core::Trial& trial, const core::Subject& subject) {
  const int64_t runs = setting("CLCONV_TEST_REPEATS", on_gpu() ? 100 : 1);
  if (runs <= 1) return {};
  const uint64_t first = trial.digest(subject);
  for (int64_t run = 2; run <= runs; ++run) {
    if (trial.digest(subject) != first) return core::concat("the bits of run ", run, " differ from those of the first");
  }
  return {};
}

std::string plan_failure(const Plan& plan, core::Trial& exact, core::Trial& rounded,
                         std::optional<core::Trial>& same_sign) {
  const core::Subject subject = subject_for(plan);
  if (const core::Verdict verdict = exact.verify(subject); !verdict.passed()) return "exact data: " + verdict.failure;
  if (const core::Verdict verdict = rounded.verify(subject); !verdict.passed()) return "real data: " + verdict.failure;
  if (same_sign) {
    if (const core::Verdict verdict = same_sign->verify(subject); !verdict.passed())
      return "same-sign data: " + verdict.failure;
  }
  if (plan.problem().deterministic()) return repeat_failure(rounded, subject);
  // Atomics add in any order, which only exact sums do not show.
  return subject.summation == core::Summation::plain ? repeat_failure(exact, subject) : "";
}

}  // namespace

void check_plans(std::span<const Plan> plans, const core::TrialOptions& options) {
  if (plans.empty()) return;
  const core::Problem problem = one_pass(plans.front().problem().text());
  const auto on = [&](core::Data data) {
    core::TrialOptions chosen = options;
    chosen.data = data;
    return chosen;
  };
  core::Trial exact(testbed(), problem, on(core::Data::exact));
  core::Trial rounded(testbed(), problem, on(core::Data::rounded));
  std::optional<core::Trial> same_sign;
  if (core::has_f32_bound(problem) && !options.edit) same_sign.emplace(testbed(), problem, on(core::Data::same_sign));
  for (const Plan& plan : plans) {
    std::string failure;
    try {
      failure = plan_failure(plan, exact, rounded, same_sign);
    } catch (const std::exception& error) {
      failure = error.what();
    }
    report(problem, plan.kernel(), options, failure);
  }
}

void check_plan(const Plan& plan, const core::TrialOptions& options) { check_plans({&plan, 1}, options); }

void check_kernels(const std::string& words, std::vector<std::string> kernels, const core::TrialOptions& options) {
  std::erase_if(kernels, [&](const std::string& kernel) { return !in_shard(words, kernel); });
  const Problem problem(words);
  const Engine& planner = engine();
  std::vector<std::optional<Plan>> made(kernels.size());
  std::vector<std::string> failures(kernels.size());
  const auto make = [&](size_t index) {
    try {
      made[index].emplace(planner, problem, PlanOptions{.kernel = kernels[index], .shifts = options.shifts});
    } catch (const Error& error) {
      failures[index] = error.what();
    }
  };
  if (on_gpu()) core::side_by_side(kernels.size(), make);

  std::vector<Plan> plans;
  for (size_t index = 0; index < kernels.size(); ++index) {
    if (!on_gpu()) make(index);
    if (const std::optional<Plan>& plan = made[index]) {
      plans.push_back(*plan);
    } else {
      report(one_pass(words), kernels[index], options, failures[index]);
    }
  }
  check_no_path_is_lost();
  check_plans(plans, options);
}

void check_kernel(const std::string& words, const std::string& kernel, const core::TrialOptions& options) {
  check_kernels(words, {kernel}, options);
}

void check_all_kernels(const std::string& words, const std::string& prefix, const core::TrialOptions& options) {
  const std::vector<std::string> ids = candidates(words, prefix);
  if (ids.empty()) report(one_pass(words), prefix, options, "no kernel applies");
  check_kernels(words, ids, options);
}

void check_some_kernels(const std::string& words, int few, const core::TrialOptions& options) {
  const int64_t count = setting("CLCONV_TEST_KERNELS", on_gpu() ? std::numeric_limits<int>::max() : few);
  try {
    check_kernels(words, varied_candidates(words, static_cast<size_t>(count)), options);
  } catch (const Error& error) {
    report(one_pass(words), {}, options, error.what());  // one refused problem must not end a sweep
  }
}

void check_once(const Plan& plan, const core::TrialOptions& options) {
  const core::Problem problem = one_pass(plan.problem().text());
  report(problem, plan.kernel(), options, core::Trial(testbed(), problem, options).verify(subject_for(plan)).failure);
}

std::vector<std::string> varied_candidates(const std::string& words, size_t count) {
  const std::vector<std::string> ids = candidates(words);
  REQUIRE_MESSAGE(!ids.empty(), words);
  std::map<std::string, std::vector<std::string>> families;
  for (const std::string& id : ids) families[id.substr(0, id.find_first_of("-0123456789"))].push_back(id);
  uint64_t seed = 0;
  for (const char letter : words) seed = core::random_bits(seed, static_cast<uint8_t>(letter));

  std::vector<std::string> picked;
  auto family = std::next(families.begin(), static_cast<ptrdiff_t>(seed % families.size()));
  while (picked.size() < std::min(count, ids.size())) {
    if (std::vector<std::string>& members = family->second; !members.empty()) {
      std::swap(members[core::random_bits(seed, picked.size()) % members.size()], members.back());
      picked.push_back(members.back());
      members.pop_back();
    }
    if (++family == families.end()) family = families.begin();
  }
  return picked;
}

std::vector<std::string> candidates(const std::string& words, const std::string& prefix) {
  std::vector<std::string> ids;
  for (const Candidate& candidate : engine().explain(Problem(words)).candidates) {
    if (candidate.kernel.starts_with(prefix)) ids.push_back(candidate.kernel);
  }
  return ids;
}

std::vector<std::string> each_pass(const std::string& words) {
  return {words + " pass=fwd", words + " pass=bwd-data", words + " pass=bwd-weights"};
}

core::TrialOptions with_nans_in(core::Role role) {
  core::TrialOptions options;
  options.edit = [role](core::Inputs& inputs) {
    auto& values = inputs[role].stored;
    values.front() = values[values.size() / 3] = values.back() = std::numeric_limits<float>::quiet_NaN();
  };
  return options;
}

core::TrialOptions blended(float alpha, float beta) {
  core::TrialOptions options;
  options.alpha = alpha;
  options.beta = beta;
  return options;
}

core::Conv conv_of(const std::string& words) { return core::lower(core::parse_problem(words)); }

}  // namespace clconv::test
