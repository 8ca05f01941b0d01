#include <optional>

#include "algorithms/direct/general.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/output_file.hpp"
#include "cli/plan_pool.hpp"
#include "cli/session.hpp"

namespace clconv::cli {
namespace {

/// For an application, which has no CLBlast unless it asks. The general programs of a quick start are asked for by
/// name, since one that finds all in the cache would not build them.
Options as_in_an_application(Options options) {
  options.enables_clblast = false;
  options.start = "full";
  return options;
}

std::vector<Plan> plan_each(const Engine& engine, const std::vector<Case>& cases, const Options& options,
                            Console& console) {
  const Selection selection = select_kernels(engine, cases, options, console);
  PlanPool pool(engine, selection.attempts, options.jobs);
  pool.finish(console);
  std::vector<Plan> plans;
  plans.reserve(selection.attempts.size());
  for (size_t index = 0; index < selection.attempts.size(); ++index) plans.push_back(pool.take(index));
  return plans;
}

void add_general_plans(const Engine& engine, const std::vector<Case>& cases, std::vector<Plan>& plans) {
  for (const Case& on : cases) {
    try {
      plans.emplace_back(engine, on.problem, PlanOptions{.kernel = std::string(core::kAnySizeKernel)});
    } catch (const Error& error) {
      if (error.status() != Status::unsupported) throw;  // such a problem has no quick start
    }
  }
}

}  // namespace

Exit bundle_command(const Options& options, Console& console) {
  const std::vector<Case> cases = read_cases(options);
  OutputFile file("--out", options.out);
  const Session session(as_in_an_application(options), console);

  // They keep their programs in the engine, however many there are.
  std::optional<Sequence> sequence;
  std::vector<Plan> plans;
  if (options.network) {
    sequence = plan_network(session.engine, options, console);
  } else {
    plans = plan_each(session.engine, cases, options, console);
  }
  if (options.start == "quick") add_general_plans(session.engine, cases, plans);

  console.progress("exporting");
  const std::string bundle = session.engine.export_bundle();
  file.stage(bundle);
  file.commit();
  const EngineInfo info = session.engine.info();
  console.print(core::concat("wrote ", bundle.size(), " bytes for ", info.device, ": ",
                             counted(info.programs_compiled, "program"), " compiled from source, and ",
                             info.programs_loaded, " loaded"));
  return Exit::success;
}

}  // namespace clconv::cli
