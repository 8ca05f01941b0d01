// The part of Engine that lets plans run before their own kernels are compiled.
#include <algorithm>
#include <exception>

#include "algorithms/direct/general.hpp"
#include "engine/engine.hpp"
#include "problem/problem_text.hpp"
#include "recipe/parts.hpp"
#include "runtime/compile_gate.hpp"

namespace clconv::core {

Engine::SharedSolution Engine::solve_quickly(const Problem& problem, const PlanOptions& options) {
  return first_solutions_.get(solution_key(problem, options), [&] {
    // While the background works, even a look at the caches might have to wait for it.
    if (!background_.is_idle()) return stand_in(problem, options);
    try {
      const std::atomic<bool> is_closed = true;
      const CompileGate gate(is_closed);
      return solve(problem, options);
    } catch (const GateClosed&) {
      return stand_in(problem, options);
    }
  });
}

Engine::SharedSolution Engine::stand_in(const Problem& problem, const PlanOptions& options) {
  const Conv conv = lower(problem);
  Ranking ranking = rank(problem, conv, "");
  int64_t likely_bytes = 0;
  for (const Choice& choice : ranking.choices) {
    const std::optional<Recipe> likely = recipe_for(conv, device(), choice, ranking.refusals);
    if (!likely) continue;
    if (likely->prepared_bytes > 0) return solve(problem, options);  // no other kernel can read its filter
    likely_bytes = likely->workspace_bytes;
    break;
  }

  std::optional<Solution> solution =
      fit({problem, options, nullptr}, {std::string(kAnySizeKernel)}, likely_bytes, ranking.refusals);
  if (!solution || longest_part_seconds(solution->recipe, device()) > device().launch_limits.seconds) {
    return solve(problem, options);
  }
  const int64_t workspace_bytes = solution->recipe.workspace_bytes;
  solution->succession = std::make_shared<Succession>();
  background_.add([this, problem, options, workspace_bytes, succession = solution->succession] {
    find_successor(problem, options, workspace_bytes, *succession);
  });
  return share(std::move(*solution));
}

void Engine::find_successor(const Problem& problem, const PlanOptions& options, int64_t workspace_bytes,
                            Succession& succession) {
  try {
    SharedSolution successor = solve(problem, options);
    const Recipe& recipe = successor->recipe;
    if (recipe.workspace_bytes > workspace_bytes || recipe.prepared_bytes > 0) {  // the likely kernel has failed
      Problem limited = problem;
      limited.constant_w = false;  // so that it reads the plain copy
      limited.workspace_limit = workspace_bytes;
      successor = solve(limited, options);
    }
    succession.appoint(successor);
    announce({problem, options, std::move(successor)});
  } catch (const std::exception& error) {
    log().warn(text_of(problem), " stays on ", kAnySizeKernel, ": ", error.what());
  }
}

}  // namespace clconv::core
