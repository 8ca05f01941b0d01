// The commands with --network, for which a list is one sequence.
#include <algorithm>
#include <chrono>
#include <map>

#include "base/error.hpp"
#include "cli/check.hpp"
#include "cli/network_trial.hpp"
#include "cli/race_columns.hpp"
#include "cli/trace.hpp"

namespace clconv::cli {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

struct Network {
  explicit Network(const Options& options) : cases(read_cases(options)), sequence_options{options.from_dump} {
    if (options.kernels.size() > 1) core::refuse_argument("--network takes one --kernel, which is for every call");
    for (const Case& on : cases) calls.push_back({on.fields, {options.kernels.empty() ? "" : options.kernels.front()}});
  }

  /// With no tensors.
  Sequence plan(const Engine& engine, Console& console) const {
    console.progress("planning " + counted(calls.size(), "call"));
    Recording recording(engine);
    for (size_t index = 0; index < calls.size(); ++index) {
      recording.add(cases[index].problem, {}, {.plan = calls[index].options});
    }
    return Sequence(recording, sequence_options);
  }

  std::vector<Case> cases;
  std::vector<NetworkCall> calls;
  SequenceOptions sequence_options;
};

/// Keeps the first failure of each call.
class Failures {
 public:
  Failures(const Network& network, Console& console)
      : cases_(network.cases), console_(console), failed_(cases_.size()) {}

  void note(const NetworkTrial& trial, size_t call, const std::string& reason) {
    if (reason.empty() || failed_[call]) return;
    failed_[call] = true;
    console_.remark(core::concat("FAILED call ", call, ", ", cases_[call].label(), ", ", cases_[call].pass(), ", ",
                                 trial.sequence().calls()[call].kernel, ": ", reason));
  }

  std::vector<core::Verdict> verify(NetworkTrial& trial) {
    std::vector<core::Verdict> verdicts = trial.verify();
    for (size_t call = 0; call < verdicts.size(); ++call) note(trial, call, verdicts[call].failure);
    return verdicts;
  }

  void demand_same_bits(NetworkTrial& trial, core::Data data, int runs) {
    const std::vector<uint64_t> first = runs > 1 ? trial.digests() : std::vector<uint64_t>();
    for (int run = 2; run <= runs; ++run) {
      const std::vector<uint64_t> again = trial.digests();
      for (size_t call = 0; call < first.size(); ++call) {
        if (again[call] != first[call] && promises_same_bits(cases_[call], data)) note(trial, call, other_bits_in(run));
      }
    }
  }

  bool has(size_t call) const { return failed_[call]; }
  size_t count() const { return static_cast<size_t>(std::count(failed_.begin(), failed_.end(), true)); }

 private:
  const std::vector<Case>& cases_;
  Console& console_;
  std::vector<bool> failed_;
};

double modelled_us(const std::vector<CallInfo>& calls) {
  double total = 0;
  for (const CallInfo& call : calls) total += call.modelled_us;
  return total;
}

/// Such as "3" or "3-5", counted from 1.
std::string launches_of(const CallInfo& call) {
  if (call.launches == 0) return "none";
  return core::concat(call.first_launch + 1,
                      call.launches > 1 ? core::concat('-', call.first_launch + call.launches) : "");
}

/// A chain's launch is shared by several calls.
Trace::Work work_of(size_t launch, const Network& network, const std::vector<CallInfo>& calls) {
  std::vector<std::string> names, problems, kernels;
  for (size_t index = 0; index < calls.size(); ++index) {
    const CallInfo& call = calls[index];
    if (launch < call.first_launch || launch >= call.first_launch + call.launches) continue;
    names.push_back(network.cases[index].label());
    problems.push_back(network.cases[index].problem.text());
    kernels.push_back(call.kernel);
  }
  return {core::join(names, "; "), core::join(problems, "; "), core::join(kernels, "; ")};
}

void add_track(const Network& network, const NetworkTrial& trial, Trace& trace) {
  const std::vector<CallInfo> calls = trial.sequence().calls();
  trace.add_track(counted(calls.size(), "call"));
  size_t index = 0;
  for (const core::TimedLaunch& launch : trial.time_launches()) trace.add(launch, work_of(index++, network, calls));
}

}  // namespace

Sequence plan_network(const Engine& engine, const Options& options, Console& console) {
  return Network(options).plan(engine, console);
}

Exit check_network_command(const Options& options, Console& console) {
  const Network network(options);
  const Session session(options, console);
  core::Testbed testbed(session.context.get(), session.device);
  const Clock::time_point start = Clock::now();
  const Sequence planned = network.plan(session.engine, console);
  const std::vector<Column> columns = verdict_columns(label_width(network.cases));
  std::vector<Cells> rows(network.cases.size());
  Failures failures(network, console);
  for (const core::TrialOptions& data : check_trials()) {
    console.progress("checking");
    NetworkTrial trial(session.engine, testbed, network.calls, data, network.sequence_options);
    if (!session.engine.start_is_over()) failures.verify(trial);
    session.engine.wait_for_start();
    const std::vector<core::Verdict> verdicts = failures.verify(trial);
    const std::vector<CallInfo> calls = trial.sequence().calls();
    failures.demand_same_bits(trial, data.data, options.repeat);
    for (size_t call = 0; call < rows.size(); ++call) {
      rows[call] = verdict_cells(network.cases[call], verdicts[call], trial.sampled(call), calls[call].kernel);
    }
  }
  print_headings(columns, options, console);
  for (size_t call = 0; call < rows.size(); ++call) {
    if (!failures.has(call)) console.print(aligned_line(columns, rows[call]));
  }
  console.remark(core::concat(rows.size() - failures.count(), " passed, ", failures.count(), " failed, in ",
                              planned.launches(), planned.launches() == 1 ? " launch on " : " launches on ",
                              session.engine.info().device, " in ", fixed(seconds_since(start), 1), " s"));
  return failures.count() == 0 ? Exit::success : Exit::failure;
}

Exit bench_network_command(const Options& options, Console& console) {
  const Network network(options);
  Trace trace(options.trace);
  const Session session(options, console);
  const Clock::time_point start = Clock::now();
  const Sequence planned = network.plan(session.engine, console);
  const double plan_seconds = seconds_since(start);
  session.engine.wait_for_start();

  core::Testbed testbed(session.context.get(), session.device);
  Failures failures(network, console);
  const bool has_rival = !options.from_dump.empty();
  for (const core::TrialOptions& data : has_rival ? check_trials() : std::vector<core::TrialOptions>()) {
    NetworkTrial checked(session.engine, testbed, network.calls, data, network.sequence_options);
    failures.verify(checked);
  }
  NetworkTrial trial(session.engine, testbed, network.calls, core::TrialOptions::for_timing(),
                     network.sequence_options);
  failures.verify(trial);
  if (failures.count() > 0) return Exit::failure;
  const core::TimingOptions batches = timing_of(options);
  const core::Race race = has_rival ? trial.time_in_turns(batches) : core::Race{trial.time(batches), {}, {}};
  const core::Timing& timing = race.own;

  std::vector<Column> columns = {{"device"}};
  for (const char* key :
       {"calls", "launches", "plan_ms", "median_us", "fastest_us", "slowest_us", "modelled_us", "workspace_bytes"}) {
    columns.push_back({.heading = key, .is_number = true});
  }
  const Sequence& sequence = trial.sequence();
  Cells cells = {session.engine.info().device,
                 std::to_string(network.calls.size()),
                 std::to_string(sequence.launches()),
                 fixed(plan_seconds * 1e3, 1),
                 fixed(timing.median_us, 2),
                 fixed(timing.fastest_us, 2),
                 fixed(timing.slowest_us, 2),
                 has_rival ? "" : fixed(modelled_us(sequence.calls()), 2),
                 std::to_string(sequence.workspace_bytes())};
  if (has_rival) {
    std::ranges::copy(race_columns(false), std::back_inserter(columns));
    std::ranges::copy(race_cells(race), std::back_inserter(cells));
  }
  columns.front().width = cells.front().size();
  auto* const line = options.json ? json_line : options.csv ? csv_line : aligned_line;
  if (!options.json) console.print(line(columns, headings(columns)));
  console.print(line(columns, cells));
  if (trace.is_wanted()) add_track(network, trial, trace);
  trace.save(session.engine.info().device);
  return Exit::success;
}

Exit explain_network_command(const Options& options, Console& console) {
  const Network network(options);
  const Engine engine = engine_for_target_or_device(options, console);
  const Sequence sequence = network.plan(engine, console);
  const std::vector<CallInfo> calls = sequence.calls();
  console.print(core::concat("On ", engine.info().device, ": ", counted(calls.size(), "call"), " in ",
                             sequence.launches(), sequence.launches() == 1 ? " launch, " : " launches, ",
                             sequence.workspace_bytes(), " bytes of workspace, modelled ", fixed(modelled_us(calls), 1),
                             " us"));

  const std::vector<Column> columns = {
      {"launch", 7, true}, {"call", 0, true},         {"name", label_width(network.cases)},
      {"pass", 11},        {"modelled, us", 0, true}, {"kernel"}};
  console.print('\n' + aligned_line(columns, headings(columns)));
  std::map<std::string, std::vector<size_t>> refusals;
  for (size_t index = 0; index < calls.size(); ++index) {
    const CallInfo& call = calls[index];
    const bool shares =
        index > 0 && call.chained && calls[index - 1].chained && call.first_launch == calls[index - 1].first_launch;
    console.print(
        aligned_line(columns, {shares ? "|" : launches_of(call), std::to_string(index), network.cases[index].label(),
                               network.cases[index].pass(), fixed(call.modelled_us, 1), call.kernel}));
    if (!call.chain_refusal.empty()) refusals[call.chain_refusal].push_back(index);
  }
  for (const auto& [reason, refused] : refusals) {
    const std::string which = refused.size() == calls.size() ? "any call" : "call " + core::join(refused, ", ");
    console.print(core::concat("   no chain takes ", which, ": ", reason));
  }
  return Exit::success;
}

Exit dump_network_command(const Options& options, Console& console) {
  const Network network(options);
  const Sequence sequence = network.plan(engine_for_target_or_device(options, console), console);
  console.print(options.force ? sequence.force_dump(options.out) : sequence.dump(options.out));
  return Exit::success;
}

}  // namespace clconv::cli
