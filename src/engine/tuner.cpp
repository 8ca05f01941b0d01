#include "engine/tuner.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <utility>

#include "base/error.hpp"
#include "engine/batch_pace.hpp"
#include "engine/subject.hpp"
#include "problem/problem_text.hpp"
#include "runtime/side_by_side.hpp"

namespace clconv::core {
namespace {

// A kernel that the model puts this far behind is not run at all: one launch of it could outlast the budget.
constexpr double kHopeless = 30;

// Where launches have a limit, nor is one that takes this many times that limit, unless it is the model's choice.
constexpr double kMostLimits = 10;

// A kernel that is this far behind at a first look gets no second.
constexpr double kClearlySlower = 1.25;
constexpr TimingOptions kFirstLook = {.calls = 1, .batches = 1, .batch_us = 500};

TimingOptions second_look(double first_us) {
  constexpr double kLongBatchUs = 10e3;
  const int calls = static_cast<int>(std::clamp(kLongBatchUs / first_us, 1.0, 20.0));
  return {.calls = calls, .batches = first_us > kLongBatchUs ? 3 : 5};
}

/// A candidate on its way through compiling and measuring.
struct Attempt {
  std::string kernel;
  Plan plan{};
  Measurement measurement{};
  std::string failure{};
  bool lasting = true;  // a device that is short of memory today may not be tomorrow
  KernelLimits shown{};

  template <typename Step>
  void advance(const Step& step) {
    try {
      if (failure.empty()) step();
    } catch (const Misfit& misfit) {
      failure = misfit.what();
      shown = misfit.shown();
    } catch (const Error& error) {
      failure = error.what();
      lasting = error.status() == Status::build_failed;
    }
  }
};

class Tuner {
 public:
  Tuner(Engine& engine, const Problem& problem, const TuneOptions& options)
      : engine_(engine), problem_(problem), options_(options), key_(key_of(problem)) {
    list_candidates();
  }

  void run() {
    if (progress_.candidates == 0) {
      fail(Status::unsupported, "every candidate has a launch that is too long for a display's watchdog and cannot be ",
           "split: allow more workspace, or tune a smaller batch");
    }
    engine_.tuning().keep(key_);
    if (pending_.empty()) return;
    Testbed testbed(engine_.site().context, engine_.site().device);
    Trial trial(testbed, problem_, TrialOptions::for_timing());
    bool is_complete = run_pending(trial);
    while (is_complete && std::exchange(has_learnt_, false)) {
      list_candidates();
      is_complete = run_pending(trial);
    }
    if (is_complete && progress_.best_kernel.empty()) {
      fail(Status::device_error, "every candidate failed; the last was ", progress_.kernel, ": ", progress_.failure);
    }
  }

 private:
  /// Returns whether it came to the end without being stopped.
  bool run_pending(Trial& trial) {
    std::span<const std::string> rest = pending_;
    for (BatchPace pace; !rest.empty() && !stopped_;) {
      const double before = elapsed();
      const uint64_t compiled = engine_.programs().compiled();
      const size_t count = pace.affordable(options_.seconds - before, std::min(rest.size(), host_threads()));
      run_batch(trial, rest.first(count));
      rest = rest.subspan(count);
      pace.note(elapsed() - before, std::min<size_t>(engine_.programs().compiled() - compiled, count));
    }
    return !stopped_;
  }

  double elapsed() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

  void list_candidates() {
    pending_.clear();
    progress_.tried = 0;
    Explanation explanation = engine_.explain(problem_, {}, limits_);
    if (options_.top > 0) explanation.candidates.resize(std::min(explanation.candidates.size(), options_.top));
    Measurements known = engine_.tuning().find(key_);
    double least = std::numeric_limits<double>::infinity();
    for (const auto& [choice, workspace_bytes] : explanation.candidates) {
      if (choice.origin == Origin::tuned) take_best(choice.kernel, known[choice.kernel].us);
      if (choice.seconds > 0 && !risks_watchdog(choice)) least = std::min(least, choice.seconds);
    }
    const double cap = kMostLimits * engine_.device().launch_limits.seconds;
    const double most = std::max(least, std::min(kHopeless * least, cap));
    for (const auto& [choice, workspace_bytes] : explanation.candidates) {
      // With no winner left, as when its path is now off, those that it beat get another chance.
      const auto found = known.find(choice.kernel);
      if (found != known.end() && (found->second.outcome != Outcome::slow || !progress_.best_kernel.empty())) {
        ++progress_.tried;
      } else if (choice.seconds <= most && !risks_watchdog(choice)) {
        pending_.push_back(choice.kernel);
      }
    }
    progress_.candidates = progress_.tried + pending_.size();
  }

  bool risks_watchdog(const Choice& choice) const {
    const DeviceInfo device = limits_.applied_to(engine_.device());
    return has_part_above(device.launch_limits.risky_seconds(), lower(problem_), device, choice);
  }

  void take_best(const std::string& kernel, double us) {
    progress_.best_kernel = kernel;
    progress_.best_us = us;
  }

  /// Compiling ends before timing starts, since timing is by the host's clock.
  void run_batch(Trial& trial, std::span<const std::string> kernels) {
    std::vector<Attempt> attempts;
    for (const std::string& kernel : kernels) attempts.push_back({kernel});
    side_by_side(attempts.size(), [&](size_t index) {
      Attempt& attempt = attempts[index];
      attempt.advance([&] { attempt.plan = engine_.try_kernel(problem_, attempt.kernel); });
    });

    Measurements unsaved;
    for (Attempt& attempt : attempts) {
      attempt.advance([&] { measure(trial, attempt); });
      has_learnt_ |= limits_.learn(attempt.shown);
      if (attempt.lasting) unsaved[attempt.kernel] = attempt.measurement;
      if (attempt.measurement.outcome == Outcome::verified) save(unsaved);
      report(attempt);
      if (stopped_) break;
    }
    save(unsaved);
  }

  void measure(Trial& trial, Attempt& attempt) {
    const Subject subject = subject_of(attempt.plan);
    const double to_beat = progress_.best_kernel.empty() ? std::numeric_limits<double>::infinity() : progress_.best_us;
    double us = trial.time(subject, kFirstLook).median_us;
    if (us < kClearlySlower * to_beat) us = trial.time(subject, second_look(us)).median_us;
    us = std::round(us * 100) / 100;
    if (us >= to_beat) {
      attempt.measurement = {Outcome::slow, us};
    } else if (const Verdict verdict = trial.verify(subject); verdict.passed()) {
      attempt.measurement = {Outcome::verified, us};
      take_best(attempt.kernel, us);
    } else {
      attempt.failure = "its result is wrong: " + verdict.failure;
    }
  }

  void save(Measurements& unsaved) {
    engine_.tuning().record(key_, unsaved);
    unsaved.clear();
  }

  void report(const Attempt& attempt) {
    if (!attempt.failure.empty()) engine_.log().warn("tuning drops ", attempt.kernel, ": ", attempt.failure);
    progress_.kernel = attempt.kernel;
    progress_.measured_us = attempt.measurement.us;
    progress_.failure = attempt.failure;
    ++progress_.tried;
    const bool interrupted = options_.progress && !options_.progress(progress_);
    stopped_ = interrupted || elapsed() >= options_.seconds;
  }

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Engine& engine_;
  const Problem& problem_;
  const TuneOptions& options_;
  std::string key_;
  std::vector<std::string> pending_;
  TuneProgress progress_;
  KernelLimits limits_;
  bool has_learnt_ = false;  // limits, since the candidates were listed
  bool stopped_ = false;
};

}  // namespace

void tune(Engine& engine, const Problem& problem, const TuneOptions& options) {
  engine.require_device("tuned");
  if (std::isnan(options.seconds) || options.seconds < 0) {
    fail(Status::invalid_argument, "the time for tuning is ", options.seconds, " seconds: it must be 0 or more");
  }
  Tuner(engine, problem, options).run();
  engine.tuning().save();
}

}  // namespace clconv::core
