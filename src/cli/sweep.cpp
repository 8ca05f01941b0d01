#include "cli/sweep.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/text.hpp"
#include "cli/plan_pool.hpp"
#include "cli/plan_subject.hpp"

namespace clconv::cli {
namespace {

constexpr size_t kPlansAtOnce = 1024;  // bounds the memory that waiting programs take

std::string check_command_line(const Case& on, const std::string& kernel, const Options& options) {
  std::string line = "clconv check " + on.problem.text();
  const auto add = [&](const char* option, const std::string& value) {
    if (!value.empty()) line += core::concat(' ', option, ' ', core::shell_word(value));
  };
  add("--kernel", kernel);
  add("--device", options.device);
  add("--choose-as", options.choose_as);
  add("--disable", options.disable.value_or(""));
  add("--enable", options.enable);
  add("--from-dump", on.from_dump);
  if (options.repeat > 1) add("--repeat", std::to_string(options.repeat));
  return line;
}

}  // namespace

core::TimingOptions timing_of(const Options& options) {
  return options.quick ? core::TimingOptions{.calls = 3, .batches = 3, .batch_us = 700} : core::TimingOptions{};
}

void demand(const core::Verdict& verdict) {
  if (!verdict.passed()) throw std::runtime_error(verdict.failure);
}

Sweep::Rig::Rig(const Options& options, Console& console)
    : session(options, console), testbed(session.context.get(), session.device) {}

void Sweep::Rig::prepare(const Case& next, const Method& method) {
  if (prepared == &next) return;
  prepared = nullptr;
  trials.clear();
  for (const core::TrialOptions& options : method.trials) {
    const bool applies = core::data_for(next.fields, options.data) == options.data;
    trials.push_back(applies ? std::make_unique<core::Trial>(testbed, next.fields, options) : nullptr);
  }
  prepared = &next;
}

Sweep::Sweep(std::vector<Case> cases, const Options& options, Console& console)
    : options_(options),
      console_(console),
      cases_(std::move(cases)),
      rig_(std::make_unique<Rig>(options, console)),
      device_name_(rig_->session.engine.info().device),
      selection_(select_kernels(rig_->session.engine, cases_, options, console)) {}

Exit Sweep::run(const Method& method) {
  const auto start = std::chrono::steady_clock::now();
  while (done_ < selection_.attempts.size() && (rig_->session.responds() || reconnect())) run_group(method);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  console_.remark(core::concat(done_ - failed_, " passed, ", failed_, " failed, ", selection_.skipped, " skipped on ",
                               device_name_, " in ", fixed(elapsed.count(), 1), " s"));
  return failed_ == 0 && done_ == selection_.attempts.size() ? Exit::success : Exit::failure;
}

bool Sweep::reconnect() {
  console_.remark("the device has stopped responding; trying a new context");
  rig_.reset();
  try {
    rig_ = std::make_unique<Rig>(options_, console_);
    if (rig_->session.responds()) return true;
  } catch (const std::runtime_error& error) {
    console_.remark(error.what());
  }
  console_.remark("the device is lost, with " + counted(selection_.attempts.size() - done_, "kernel") + " not tried");
  return false;
}

void Sweep::run_group(const Method& method) {
  const size_t total = selection_.attempts.size();
  const auto group = std::span(selection_.attempts).subspan(done_, std::min(kPlansAtOnce, total - done_));
  PlanPool pool(rig_->session.engine, group, options_.jobs);
  if (method.needs_quiet_host) pool.finish(console_);

  for (size_t index = 0; index < group.size(); ++index) {
    const Attempt& attempt = group[index];
    std::string kernel = attempt.candidate.kernel;
    console_.progress(core::concat(++done_, " of ", total, ": ", attempt.on->label()));
    try {
      const Plan plan = pool.take(index);
      rig_->session.engine.wait_for_start();
      kernel = plan.kernel();
      rig_->prepare(*attempt.on, method);
      method.examine({rig_->session.engine, attempt, plan, subject_for(plan), rig_->trials});
    } catch (const std::runtime_error& error) {
      if (status_of(error) == Status::file_error) throw;  // a missing dump or a full disk is no fault of the kernel
      report_failure(attempt, kernel, error.what());
      if (!rig_->session.responds()) return;
    }
  }
}

void Sweep::report_failure(const Attempt& attempt, const std::string& kernel, const char* reason) {
  ++failed_;
  // With another --kernel, another dump of the folder may be found.
  const std::string& forced = attempt.on->from_dump.empty() ? kernel : attempt.plan_options.kernel;
  console_.remark(core::concat("FAILED ", attempt.on->label(), ", ", attempt.on->pass(), ", ", kernel, ": ", reason,
                               "\n  ", check_command_line(*attempt.on, forced, options_)));
}

}  // namespace clconv::cli
