#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "cli/cases.hpp"
#include "cli/commands.hpp"
#include "cli/session.hpp"
#include "cli/table.hpp"

namespace clconv::cli {
namespace {

constexpr size_t kShownByDefault = 6;

std::string sizes_of(const Problem& problem, Role role) { return core::join(problem.tensor(role).sizes, "x"); }

void print_candidates(const std::vector<Candidate>& candidates, size_t shown, Console& console) {
  const std::vector<Column> columns = {{"", 1}, {"modelled, us", 0, true}, {"workspace", 11, true}, {"kernel"}};
  console.print(aligned_line(columns, headings(columns)));
  for (size_t i = 0; i < std::min(shown, candidates.size()); ++i) {
    const Candidate& candidate = candidates[i];
    console.print(aligned_line(columns, {i == 0 ? "*" : "", fixed(candidate.modelled_us, 1),
                                         std::to_string(candidate.workspace_bytes), candidate.kernel}));
  }
  if (shown < candidates.size()) {
    console.print(core::concat("   and ", candidates.size() - shown, " more, which --all-kernels lists"));
  }
}

void explain(const Engine& engine, const Problem& problem, const PlanOptions& options, size_t shown, Console& console) {
  constexpr std::array kOrigins = {"modelled", "tuned", "forced"};
  const Explanation found = engine.explain(problem, options);
  console.print(core::concat('\n', problem.text()));
  console.print(core::concat("   x ", sizes_of(problem, Role::x), ", w ", sizes_of(problem, Role::w), ", y ",
                             sizes_of(problem, Role::y), ": ", fixed(found.flops * 1e-9, 3), " GFLOP, ",
                             fixed(found.bytes * 1e-6, 2), " MB, roofline ", fixed(found.roofline_us, 1), " us"));
  console.print(core::concat("   chosen: ", found.candidates.at(0).kernel, " (",
                             kOrigins.at(static_cast<size_t>(found.origin)), ")"));
  print_candidates(found.candidates, shown, console);
  for (const std::string& refusal : found.refusals) console.print("   refused by " + refusal);
}

}  // namespace

Exit explain_command(const Options& options, Console& console) {
  const std::vector<Case> cases = read_cases(options);
  const Engine engine = engine_for_target_or_device(options, console);
  size_t shown = options.top > 0 ? options.top : kShownByDefault;
  if (options.all_kernels) shown = SIZE_MAX;

  // One attempt for each case and --kernel that applies; each is then explained in full.
  Options one_each = options;
  one_each.all_kernels = false;
  one_each.top = 0;
  const Selection selection = select_kernels(engine, cases, one_each, console);
  console.print("On " + engine.info().device);
  for (const Attempt& attempt : selection.attempts) {
    explain(engine, attempt.on->problem, attempt.plan_options, shown, console);
  }
  return Exit::success;
}

}  // namespace clconv::cli
