// Draws plausible layers, and lists those whose best modelled time is furthest from their roofline.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "api/boundary.hpp"
#include "base/arithmetic.hpp"
#include "base/text.hpp"
#include "cli/sweep.hpp"
#include "engine/engine.hpp"
#include "plausible_layers.hpp"

namespace clconv::bench {
namespace {

using core::concat;

constexpr double kCliff = 10;  // times the floor

struct Request {
  uint64_t seed = 0;
  size_t layers = 1000, worst = 20, others = 0;
  bool times = false;
  cli::Options options;
};

struct Finding {
  cli::Case layer;
  Candidate best;
  double floor_us = 0;  // its roofline and one launch

  double excess() const { return best.modelled_us / floor_us; }
  bool is_cliff() const { return excess() > kCliff; }
};

double launch_us(const Engine& engine) { return engine.get()->engine->device().launch_seconds * 1e6; }

/// The worst come first.
std::vector<Finding> survey(const Engine& engine, const Request& request) {
  std::vector<Finding> findings;
  for (size_t index = 0; index < request.layers; ++index) {
    const cli::Case layer(plausible_layer(request.seed * request.layers + index));
    const Explanation found = engine.explain(layer.problem);
    findings.push_back({layer, found.candidates.at(0), found.roofline_us + launch_us(engine)});
  }
  std::ranges::stable_sort(findings, std::ranges::greater(), &Finding::excess);
  return findings;
}

/// The worst, and others at even steps down the rest.
std::vector<Finding> shown_of(const std::vector<Finding>& findings, const Request& request) {
  const size_t worst = std::min(request.worst, findings.size()), rest = findings.size() - worst;
  const size_t others = std::min(request.others, rest);
  std::vector<Finding> shown(findings.begin(), findings.begin() + static_cast<ptrdiff_t>(worst));
  for (size_t other = 1; other <= others; ++other) shown.push_back(findings[worst + other * rest / others - 1]);
  return shown;
}

void print_summary(const std::vector<Finding>& findings, const std::string& device, cli::Console& console) {
  std::map<std::string, std::vector<Finding>> kinds;
  for (const Finding& finding : findings) kinds[finding.layer.fields.name].push_back(finding);
  const auto cliffs_of = [](const std::vector<Finding>& some) {
    return std::ranges::count_if(some, &Finding::is_cliff);
  };

  console.print(concat("# On ", device, ", ", cliffs_of(findings), " of ", cli::counted(findings.size(), "layer"),
                       " are modelled above ", kCliff, " times their roofline plus one launch."));
  const std::vector<cli::Column> columns = {
      {"# kind", 18}, {"layers", 0, true}, {"above", 0, true}, {"median", 0, true}, {"worst", 8, true}};
  console.print(cli::aligned_line(columns, cli::headings(columns)));
  for (const auto& [name, layers] : kinds) {
    console.print(cli::aligned_line(
        columns, {"# " + name, concat(layers.size()), concat(cliffs_of(layers)),
                  cli::fixed(layers[layers.size() / 2].excess(), 1), cli::fixed(layers.front().excess(), 1)}));
  }
}

void print_list(const std::vector<Finding>& shown, cli::Console& console) {
  for (const Finding& finding : shown) {
    console.print(concat(finding.layer.problem.text(), "  # ", cli::fixed(finding.excess(), 1),
                         " times: ", cli::fixed(finding.best.modelled_us, 1), " us on ", finding.best.kernel));
  }
}

cli::Exit print_times(const std::vector<Finding>& shown, const cli::Options& options, cli::Console& console) {
  std::vector<cli::Case> cases;
  std::ranges::transform(shown, std::back_inserter(cases), &Finding::layer);
  const auto time = [&](const cli::Examinee& examinee) {
    core::Trial& trial = *examinee.trials.front();
    cli::demand(trial.verify(examinee.subject));
    const double us = trial.time(examinee.subject, cli::timing_of(options)).median_us;
    const cli::Attempt& attempt = examinee.attempt;
    console.print(concat(attempt.on->problem.text(), "  # ",
                         cli::fixed(us / (attempt.roofline_us + launch_us(examinee.engine)), 1),
                         " times: ", cli::fixed(us, 1), " us on ", examinee.plan.kernel(), ", which is ",
                         cli::fixed(us / attempt.candidate.modelled_us, 2), " of the modelled time"));
  };
  return cli::Sweep(std::move(cases), options, console)
      .run({.trials = {core::TrialOptions::for_timing()}, .needs_quiet_host = true, .examine = time});
}

cli::Exit find_cliffs(const Request& request, cli::Console& console) {
  const Engine engine = cli::engine_for_target_or_device(request.options, console);
  const std::vector<Finding> findings = survey(engine, request), shown = shown_of(findings, request);
  print_summary(findings, engine.info().device, console);
  if (request.times) return print_times(shown, request.options, console);
  print_list(shown, console);
  return cli::Exit::success;
}

void add_options(CLI::App& app, Request& request) {
  const CLI::Range count(0, 1'000'000);
  app.option_defaults()->always_capture_default();
  app.add_option("--layers", request.layers, "How many to draw")->check(count);
  app.add_option("--seed", request.seed, "Each gives other layers")->check(count);
  app.add_option("--worst", request.worst, "How many of the worst to list")->check(count);
  app.add_option("--others", request.others, "How many more, spread evenly over the rest")->check(count);
  CLI::Option* device = app.add_option("--device", request.options.device, "As for clconv");
  CLI::Option* time = app.add_flag("--time", request.times, "Check and time the listed layers");
  app.add_flag("--quick", request.options.quick, "With fewer calls")->needs(time);
  app.add_option("--target", request.options.target, "A card that need not be there")->excludes(device, time);
}

}  // namespace
}  // namespace clconv::bench

int main(int argc, char** argv) {
  using namespace clconv;
  CLI::App app("Lists the plausible layers that are furthest from their roofline, in the form of a workload");
  bench::Request request;
  bench::add_options(app, request);
  CLI11_PARSE(app, argc, argv);
  cli::Console console(std::cout, std::cerr, false);
  try {
    return static_cast<int>(bench::find_cliffs(request, console));
  } catch (const std::exception& error) {
    console.remark(core::concat("find_cliffs: ", error.what()));
    return 1;
  }
}
