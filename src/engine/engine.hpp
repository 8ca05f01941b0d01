// Where selection meets the runtime: all that clconv knows and keeps about one device in one context.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/background.hpp"
#include "engine/plan.hpp"
#include "engine/prover.hpp"
#include "engine/settings.hpp"
#include "engine/tuning_store.hpp"
#include "runtime/program_cache.hpp"

namespace clconv::core {

struct Call;
struct Chain;

struct Explanation {
  struct Entry {
    Choice choice;
    int64_t workspace_bytes = 0;
  };
  std::vector<Entry> candidates;  // best first, and never none
  std::vector<std::string> refusals;
};

/// Any number of threads may use one at once.
class Engine {
 public:
  /// An empty `site` makes an engine for an absent card.
  Engine(const Site& site, DeviceInfo device, EngineSettings settings = {});

  Plan plan(const Problem& problem, const PlanOptions& options = {});
  Plan resize(const Plan& plan, int64_t n, std::span<const int64_t> in);
  Explanation explain(const Problem& problem, const PlanOptions& options = {}, const KernelLimits& limits = {});

  /// A plan with exactly this kernel, which is not remembered, logged or dumped. Throws a Misfit if it cannot be made
  /// to fit what the driver allows it.
  Plan try_kernel(const Problem& problem, const std::string& kernel);

  std::vector<SharedProgram> build(const std::vector<Source>& sources);

  /// Logs and dumps a chain of these calls if the settings ask for it, as plan() does a plan.
  void announce(const Chain& chain, std::span<const Call> calls) const;

  /// Calls `job` with each index below `count`, on several threads where the driver can compile so.
  void compile_side_by_side(size_t count, const std::function<void(size_t)>& job) const;

  /// The device as it is known now. The reference stays valid, and unchanged, as long as the engine.
  const DeviceInfo& device() const { return prover_.device(); }

  /// Gives device() the driver's flaws, and the limits that it sets for any kernel. Planning does so by itself.
  void gauge() { prover_.gauge(site_, programs_); }

  /// Throws on a named target, which cannot be `verb`.
  void require_device(std::string_view verb) const;

  const Site& site() const { return site_; }
  const Log& log() const { return settings_.log; }
  const ProgramCache& programs() const { return programs_; }
  ProgramCache& programs() { return programs_; }
  const EngineSettings& settings() const { return settings_; }
  Prover& prover() { return prover_; }
  Background& background() { return background_; }
  TuningStore& tuning() { return tuning_; }

  /// Makes later plans choose again.
  void forget_plans() {
    solutions_.clear();
    first_solutions_.clear();
  }

 private:
  using SharedSolution = std::shared_ptr<const Solution>;
  static constexpr size_t kRememberedPlans = 512;

  // These two give nothing if a probe changes what is known of the device, or a built kernel lowers `limits`, since
  // all must then be ranked again. Limits are learnt for one problem, so that no plan depends on those before it.
  std::optional<Explanation> try_to_explain(const Problem& problem, const std::string& forced,
                                            const KernelLimits& limits);
  SharedSolution try_to_choose(const Problem& problem, const PlanOptions& options, KernelLimits& limits);

  // And these if the known kernel cannot serve the new size.
  SharedSolution resize_chosen(const Solution& known, const Plan& request);
  SharedSolution resize_dumped(const Solution& known, const Plan& request);

  // Those of a quick start, in quick_start.cpp.
  SharedSolution solve_quickly(const Problem& problem, const PlanOptions& options);
  SharedSolution stand_in(const Problem& problem, const PlanOptions& options);
  void find_successor(const Problem& problem, const PlanOptions& options, int64_t workspace_bytes,
                      Succession& succession);

  /// Under which a solution is remembered. It changes with the problem's tuning, whichever process did that.
  std::string solution_key(const Problem& problem, const PlanOptions& options) const;

  Ranking rank(const Problem& problem, const Conv& conv, const std::string& forced,
               const KernelLimits& limits = {}) const;
  SharedSolution choose(const Problem& problem, const PlanOptions& options);
  SharedSolution solve(const Problem& problem, const PlanOptions& options);
  SharedSolution load_dump(const Problem& problem, const PlanOptions& options);
  Explanation explain_dump(const Problem& problem, const PlanOptions& options);
  Recipe dumped_recipe(const Dump& dump, const Problem& problem);
  std::optional<Recipe> proven_recipe(const Conv& conv, const Choice& choice, const KernelLimits& limits,
                                      std::vector<std::string>& refusals);
  std::optional<Solution> fit(const Plan& request, const Choice& choice, int64_t least_workspace_bytes,
                              std::vector<std::string>& refusals);
  Solution realise(const Plan& request, Choice choice, Recipe recipe, std::vector<SharedProgram> programs,
                   const KernelLimits& limits, std::shared_ptr<const Dump> dump = {}) const;
  SharedSolution vetted(Plan request, Solution solution) const;
  void announce(const Plan& plan) const;
  void log_check(Problem problem, std::string_view kernel, const Recipe& recipe) const;
  void dump_if_asked(std::string_view what, const std::function<void()>& write) const;

  Site site_;
  ClContext context_;
  ClDevice device_id_;
  EngineSettings settings_;
  DiskCache disk_;
  Prover prover_;
  ProgramCache programs_;
  TuningStore tuning_;
  OnceCache<Solution> solutions_{kRememberedPlans};
  OnceCache<Solution> first_solutions_{kRememberedPlans};  // of a quick start
  Background background_;                                  // last, since its thread uses the rest
};

}  // namespace clconv::core
