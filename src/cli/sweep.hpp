// What `check` and `bench` share: running many kernels on many cases, and going on after one that fails.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cli/cases.hpp"
#include "cli/commands.hpp"
#include "cli/session.hpp"
#include "trial/trial.hpp"

namespace clconv::cli {

/// A plan, and the trials of its case.
struct Examinee {
  const Engine& engine;
  const Attempt& attempt;
  const Plan& plan;
  const core::Subject& subject;
  const std::vector<std::unique_ptr<core::Trial>>& trials;  // null where the data is not for the case
};

core::TimingOptions timing_of(const Options& options);

/// Throws if the verdict is a failure.
void demand(const core::Verdict& verdict);

class Sweep {
 public:
  struct Method {
    std::vector<core::TrialOptions> trials;        // each is made once for a case, and serves all its kernels
    bool needs_quiet_host = false;                 // nothing may be compiling meanwhile
    std::function<void(const Examinee&)> examine;  // prints a result, or throws
  };

  Sweep(const Options& options, Console& console) : Sweep(read_cases(options), options, console) {}
  Sweep(std::vector<Case> cases, const Options& options, Console& console);

  const std::string& device_name() const { return device_name_; }
  size_t label_width() const { return cli::label_width(cases_); }

  /// Each failure gets a remark with the command that reproduces it, and a tally comes last.
  Exit run(const Method& method);

 private:
  /// All that dies with the context.
  struct Rig {
    Rig(const Options& options, Console& console);
    void prepare(const Case& next, const Method& method);

    Session session;
    core::Testbed testbed;
    const Case* prepared = nullptr;
    std::vector<std::unique_ptr<core::Trial>> trials;
  };

  bool reconnect();

  /// Returns early if the device stops responding.
  void run_group(const Method& method);
  void report_failure(const Attempt& attempt, const std::string& kernel, const char* reason);

  const Options& options_;
  Console& console_;
  std::vector<Case> cases_;
  std::unique_ptr<Rig> rig_;
  std::string device_name_;
  Selection selection_;
  size_t done_ = 0, failed_ = 0;
};

}  // namespace clconv::cli
