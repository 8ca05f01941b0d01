#include "engine/engine.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "base/error.hpp"
#include "engine/dump.hpp"
#include "engine/dump_folder.hpp"
#include "engine/dump_writer.hpp"
#include "engine/rehearsal.hpp"
#include "problem/problem_text.hpp"
#include "problem/shapes.hpp"
#include "recipe/parts.hpp"
#include "runtime/side_by_side.hpp"
#include "select/grouping.hpp"
#include "select/typical_size.hpp"

namespace clconv::core {
namespace {

// A compiler that rejects this many kernels of a family will take none, and each try costs up to a second.
constexpr int kBuildFailuresPerFamily = 3;

std::string subfolder(const std::string& folder, std::string_view name) {
  return folder.empty() ? "" : concat(folder, '/', name);
}

/// The programs of `recipe` from among those of `solution`, if it has them all.
std::optional<std::vector<SharedProgram>> programs_from(const Solution& solution, const Recipe& recipe) {
  const std::vector<Program>& known = solution.recipe.programs;
  std::vector<SharedProgram> programs;
  for (const Program& program : recipe.programs) {
    const auto index = static_cast<size_t>(std::find(known.begin(), known.end(), program) - known.begin());
    if (index == known.size()) return std::nullopt;
    programs.push_back(solution.programs[index]);
  }
  return programs;
}

[[noreturn]] void refuse_all(const std::vector<std::string>& refusals) {
  constexpr size_t kShown = 4;
  const std::span last = std::span(refusals).last(std::min(refusals.size(), kShown));
  fail(Status::unsupported, "no kernel applies (", join(last, "; "), ")");
}

bool is_opt_in(Path path) { return path == Path::emulation || path == Path::clblast; }

}  // namespace

Engine::Engine(const Site& site, DeviceInfo device, EngineSettings settings)
    : site_(site),
      context_(site.context != nullptr ? ClContext::retained(site.context) : ClContext()),
      device_id_(site.device != nullptr ? ClDevice::retained(site.device) : ClDevice()),
      settings_(std::move(settings)),
      disk_(subfolder(settings_.cache_dir, "programs"), settings_.cache_limit_bytes, log()),
      prover_(site.device, std::move(device), disk_, settings_),
      programs_(site, identity_of(prover_.device().real()), disk_, log()),
      tuning_(site.context != nullptr ? subfolder(settings_.cache_dir, "tuning") : "", prover_.device(), log()) {}

void Engine::require_device(std::string_view verb) const {
  if (site_.context != nullptr) return;
  fail(Status::invalid_argument, "a named target cannot be ", verb, ": create the engine for a device");
}

Plan Engine::plan(const Problem& problem, const PlanOptions& options) {
  if (!options.shifts.empty()) validate_shifts(problem, options.shifts);
  gauge();
  Plan plan{problem, options, nullptr};
  if (!options.from_dump.empty()) {
    plan.solution = load_dump(problem, options);
  } else if (settings_.starts_quickly && options.kernel.empty() && site_.context != nullptr &&
             !device().has_flawed_driver()) {
    plan.solution = solve_quickly(problem, options);
  } else {
    plan.solution = solve(problem, options);
  }
  announce(plan);
  return plan;
}

std::string Engine::solution_key(const Problem& problem, const PlanOptions& options) const {
  return concat(key_of(problem, options), '\n', join(verified_kernels(tuning_.find(key_of(problem))), " "));
}

Engine::SharedSolution Engine::solve(const Problem& problem, const PlanOptions& options) {
  return solutions_.get(solution_key(problem, options), [&] { return choose(problem, options); });
}

Plan Engine::resize(const Plan& plan, int64_t n, std::span<const int64_t> in) {
  if (in.size() != plan.problem.in.size()) {
    fail(Status::invalid_argument, "the new size has ", in.size(), " axes, but the plan's has ",
         plan.problem.in.size());
  }
  Plan resized{plan.problem, plan.options, nullptr};
  resized.problem.n = n;
  resized.problem.in.assign(in.begin(), in.end());

  const Solution& known = plan.active();
  if (!known.succession) resized.solution = known.dump ? resize_dumped(known, resized) : resize_chosen(known, resized);
  if (resized.solution) {
    announce(resized);
  } else {
    resized = this->plan(resized.problem, plan.options);
  }
  // A dump's recipe has only the names of its programs.
  const bool same_dump = resized.solution->dump == plan.solution->dump;
  if (plan.filter && same_dump && prepare_alike(plan.solution->recipe, resized.solution->recipe))
    resized.filter = plan.filter;
  return resized;
}

Engine::SharedSolution Engine::resize_chosen(const Solution& known, const Plan& request) {
  std::vector<std::string> refusals;
  std::optional<Recipe> recipe = proven_recipe(lower(request.problem), known.choice, known.limits, refusals);
  if (!recipe) return nullptr;
  std::optional<std::vector<SharedProgram>> programs = programs_from(known, *recipe);
  if (!programs) programs = build(sources_of(*recipe));
  try {
    return vetted(request, realise(request, known.choice, std::move(*recipe), std::move(*programs), known.limits));
  } catch (const Error& error) {
    if (error.status() != Status::build_failed) throw;
    return nullptr;
  }
}

Engine::SharedSolution Engine::resize_dumped(const Solution& known, const Plan& request) {
  try {
    return share(
        realise(request, known.choice, dumped_recipe(*known.dump, request.problem), known.programs, {}, known.dump));
  } catch (const Error& error) {
    if (error.status() != Status::unsupported && error.status() != Status::invalid_argument) throw;
    return nullptr;  // the folder may hold a dump of the new size too
  }
}

Explanation Engine::explain(const Problem& problem, const PlanOptions& options, const KernelLimits& limits) {
  gauge();
  if (!options.from_dump.empty()) return explain_dump(problem, options);
  std::optional<Explanation> explanation;
  while (!explanation) explanation = try_to_explain(problem, options.kernel, limits);
  if (explanation->candidates.empty()) refuse_all(explanation->refusals);

  for (size_t path = 0; path < kPathNames.size(); ++path) {
    const auto& [present, obstacle] = device().paths[path];
    if (present && !obstacle.empty() && !is_opt_in(static_cast<Path>(path)) &&
        static_cast<Path>(path) != Path::nvidia_chain) {
      explanation->refusals.push_back(concat(kPathNames[path], ": ", obstacle));
    }
  }
  return std::move(*explanation);
}

std::optional<Explanation> Engine::try_to_explain(const Problem& problem, const std::string& forced,
                                                  const KernelLimits& limits) {
  const DeviceInfo* const ranked_for = &device();
  const Conv conv = lower(problem);
  Ranking ranking = rank(problem, conv, forced, limits);
  Explanation explanation{{}, std::move(ranking.refusals)};
  for (const Choice& choice : ranking.choices) {
    const std::optional<Recipe> recipe = proven_recipe(conv, choice, limits, explanation.refusals);
    if (&device() != ranked_for) return std::nullopt;
    if (recipe) explanation.candidates.push_back({choice, recipe->workspace_bytes});
  }
  return explanation;
}

Plan Engine::try_kernel(const Problem& problem, const std::string& kernel) {
  Plan plan{problem, {.kernel = kernel}, nullptr};
  gauge();
  std::vector<std::string> refusals;
  std::optional<Solution> solution = fit(plan, {kernel, 0, Origin::forced}, 0, refusals);
  if (!solution) refuse_all(refusals);
  plan.solution = share(std::move(*solution));
  return plan;
}

Ranking Engine::rank(const Problem& problem, const Conv& conv, const std::string& forced,
                     const KernelLimits& limits) const {
  return rank_kernels(conv, limits.applied_to(device()),
                      {forced, verified_kernels(tuning_.find(key_of(problem))), typical_size_of(problem, device())});
}

std::optional<Recipe> Engine::proven_recipe(const Conv& conv, const Choice& choice, const KernelLimits& limits,
                                            std::vector<std::string>& refusals) {
  for (;;) {
    const DeviceInfo& known = device();
    std::optional<Recipe> recipe = recipe_for(conv, limits.applied_to(known), choice, refusals);
    if (!recipe) return std::nullopt;
    prover_.prove(recipe->paths);
    if (&device() == &known) return recipe;
  }
}

/// Keeps the kernel, and sizes its launches anew until the driver allows them. Gives nothing if it does not apply.
std::optional<Solution> Engine::fit(const Plan& request, const Choice& choice, int64_t least_workspace_bytes,
                                    std::vector<std::string>& refusals) {
  const Conv conv = lower(request.problem);
  KernelLimits limits;
  std::optional<Recipe> recipe = proven_recipe(conv, choice, limits, refusals);
  while (recipe) {
    recipe->workspace_bytes = std::max(recipe->workspace_bytes, least_workspace_bytes);
    try {
      return realise(request, choice, *recipe, build(sources_of(*recipe)), limits);
    } catch (const Misfit& misfit) {
      if (!limits.learn(misfit.shown())) throw;
      recipe = proven_recipe(conv, choice, limits, refusals);
      if (!recipe) throw;
    }
  }
  return std::nullopt;
}

Engine::SharedSolution Engine::choose(const Problem& problem, const PlanOptions& options) {
  SharedSolution solution;
  KernelLimits limits;
  while (!solution) solution = try_to_choose(problem, options, limits);
  return solution;
}

Engine::SharedSolution Engine::try_to_choose(const Problem& problem, const PlanOptions& options, KernelLimits& limits) {
  const DeviceInfo* const ranked_for = &device();
  const Conv conv = lower(problem);
  Ranking ranking = rank(problem, conv, options.kernel, limits);
  std::map<std::string_view, int> failures;
  std::string first_failure;
  for (const Choice& choice : ranking.choices) {
    int& family_failures = failures[family_of(choice.kernel)];
    if (family_failures == kBuildFailuresPerFamily) continue;
    const std::optional<Recipe> recipe = proven_recipe(conv, choice, limits, ranking.refusals);
    if (&device() != ranked_for) return nullptr;
    if (!recipe) continue;
    try {
      const Plan request{problem, options, nullptr};
      return vetted(request, realise(request, choice, *recipe, build(sources_of(*recipe)), limits));
    } catch (const Error& error) {
      if (error.status() != Status::build_failed) throw;
      if (const auto* misfit = dynamic_cast<const Misfit*>(&error);
          misfit != nullptr && limits.learn(misfit->shown())) {
        log().info("the kernels are ranked again, since ", error.what());
        return nullptr;
      }
      if (first_failure.empty()) first_failure = concat(choice.kernel, ": ", error.what());
      if (choice.origin == Origin::forced) break;
      log().warn(choice.kernel, " gives way to the next candidate: ", error.what());
      ++family_failures;
    }
  }
  if (!first_failure.empty()) fail(Status::build_failed, first_failure);
  refuse_all(ranking.refusals);
}

Engine::SharedSolution Engine::load_dump(const Problem& problem, const PlanOptions& options) {
  const auto dump = std::make_shared<const Dump>(problem, options, device());
  Recipe recipe = dumped_recipe(*dump, problem);
  if (dump->manifest().version > 1 && dump->manifest().launches_edited) {
    log().warn("the launches in ", dump->folder(), " were edited or cut short, and run as they are");
  }
  for (const std::string& edited : edited_plans_in(options.from_dump, problem)) {
    if (edited != dump->folder()) log().warn(dump->folder(), " runs, and not ", edited, ", which may have edits");
  }
  return share(realise({problem, options, nullptr}, {dump->manifest().kernel, 0, Origin::forced}, std::move(recipe),
                       build(dump->sources()), {}, dump));
}

Explanation Engine::explain_dump(const Problem& problem, const PlanOptions& options) {
  const Dump dump(problem, options, device());
  const int64_t workspace_bytes = dumped_recipe(dump, problem).workspace_bytes;
  Choice choice{dump.manifest().kernel, 0, Origin::forced};
  for (const Choice& modelled : rank(problem, lower(problem), "").choices) {
    if (modelled.kernel == choice.kernel) choice.seconds = modelled.seconds;
  }
  return {{{choice, workspace_bytes}}, {}};
}

Recipe Engine::dumped_recipe(const Dump& dump, const Problem& problem) {
  const Manifest& manifest = dump.manifest();
  const bool is_as_dumped = dump.is_for(problem, device());
  if (is_as_dumped || manifest.version == 1) {
    prover_.prove(manifest.paths);
    return is_as_dumped ? dump.recipe_on(device()) : dump.old_recipe_for(problem, device());
  }
  std::vector<std::string> refusals;
  std::optional<Recipe> recipe = proven_recipe(lower(problem), {manifest.kernel, 0, Origin::forced}, {}, refusals);
  if (!recipe) dump.refuse_kernel(refusals);
  return dump.recipe_like(std::move(*recipe));
}

std::vector<SharedProgram> Engine::build(const std::vector<Source>& sources) {
  std::vector<SharedProgram> programs(sources.size());
  compile_side_by_side(sources.size(), [&](size_t index) { programs[index] = programs_.get(sources[index]); });
  return programs;
}

void Engine::compile_side_by_side(size_t count, const std::function<void(size_t)>& job) const {
  if (device().platform != "Oclgrind") return side_by_side(count, job);
  for (size_t index = 0; index < count; ++index) job(index);  // its compiler is not thread-safe
}

Solution Engine::realise(const Plan& request, Choice choice, Recipe recipe, std::vector<SharedProgram> programs,
                         const KernelLimits& limits, std::shared_ptr<const Dump> dump) const {
  const Signature signature(request.problem, recipe.workspace_bytes, site_.context, device());
  Solution solution{std::move(choice), std::move(recipe), std::move(programs), signature, std::move(dump)};
  solution.limits = limits;
  if (site_.context != nullptr) {
    solution.launcher = std::make_unique<Launcher>(site_, device(), solution.recipe, solution.programs);
  }
  if (site_.context != nullptr && solution.recipe.prepared_bytes > 0) {
    solution.preparer = std::make_unique<Launcher>(site_, device(), solution.recipe, solution.programs, true);
  }
  if (site_.context != nullptr && request.problem.op == Op::shift) {
    const std::vector<int32_t> shifts =
        request.options.shifts.empty() ? default_shifts(request.problem) : request.options.shifts;
    if (!shifts.empty()) solution.shifts = create_buffer(site_.context, shifts.size() * sizeof(int32_t), shifts.data());
  }
  return solution;
}

Engine::SharedSolution Engine::vetted(Plan request, Solution solution) const {
  request.solution = share(std::move(solution));
  if (device().has_flawed_driver()) rehearse(site_, request);
  return request.solution;
}

void Engine::announce(const Plan& plan) const {
  log_check(plan.problem, plan.kernel(), plan.solution->recipe);
  if (const double seconds = longest_part_seconds(plan.solution->recipe, device());
      seconds > device().launch_limits.risky_seconds()) {
    log().warn(plan.kernel(), " has a launch of about ", std::ceil(seconds * 1e3),
               " ms that cannot be split, and a display's ", "watchdog may end it: give ", text_of(plan.problem),
               " more workspace or a smaller batch");
  }
  dump_if_asked("a plan", [&] { write_dump(plan, device(), site_.device, settings_.dump_dir); });
}

void Engine::announce(const Chain& chain, std::span<const Call> calls) const {
  for (size_t link = 0; link < chain.links.size(); ++link) {
    log_check(calls[link].problem, chain.links[link].kernel, chain.recipe);
  }
  dump_if_asked("a chain", [&] { write_dump(chain, site_.device, settings_.dump_dir); });
}

void Engine::log_check(Problem problem, std::string_view kernel, const Recipe& recipe) const {
  if (!log().sink) return;
  problem.pass = problem.pass.value_or(Pass::fwd);  // the tool would take all three
  log().info("clconv check ", text_of(problem), names_link(kernel) ? " --network" : "", " --kernel ", kernel,
             site_.device != nullptr ? " --device " + shell_word(device().real().name) : "",
             device().hardware ? " --choose-as " + device().chosen_as : "",
             recipe.paths.contains(Path::emulation) ? " --enable emulation" : "");
}

void Engine::dump_if_asked(std::string_view what, const std::function<void()>& write) const {
  if (settings_.dump_dir.empty()) return;
  try {
    write();
  } catch (const Error& error) {
    log().warn(what, " is not dumped: ", error.what());
  }
}

}  // namespace clconv::core
