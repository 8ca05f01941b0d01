#include "engine/plan.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "problem/problem_text.hpp"

namespace clconv::core {

std::string key_of(const Problem& problem, const PlanOptions& options) {
  return concat(key_of(problem), '\n', join(options.shifts, ","), '\n', options.kernel);
}

const Solution& Plan::active() const {
  const Solution* successor = solution->succession ? solution->succession->successor() : nullptr;
  return successor != nullptr ? *successor : *solution;
}

size_t Plan::launches() const {
  const std::vector<Launch>& all = active().recipe.launches;
  return static_cast<size_t>(std::count_if(all.begin(), all.end(), [](const Launch& one) { return one.groups > 0; }));
}

void Plan::enqueue(const CallArguments& call, const Submission& submission) const {
  if (!solution->launcher) {
    fail(Status::invalid_argument, "a plan for a named target cannot be enqueued: create the engine for a device");
  }
  const Bindings bindings = solution->signature.bind(call).bindings;
  Relay relay(solution->launcher->site(), submission);
  enqueue(bindings, relay, true);
  relay.finish();
}

void Plan::enqueue(Bindings bindings, Relay& relay, bool is_last) const {
  const Solution& running = active();
  bindings[Role::shifts].buffer = running.shifts.get();
  running.launcher->enqueue(bindings, relay, is_last);
}

}  // namespace clconv::core
