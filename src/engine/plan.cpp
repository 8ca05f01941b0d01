#include "engine/plan.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace clconv::core {

size_t Plan::launches() const {
  const std::vector<Launch>& all = solution->recipe.launches;
  return static_cast<size_t>(std::count_if(all.begin(), all.end(), [](const Launch& one) { return one.groups > 0; }));
}

void Plan::enqueue(const CallArguments& call, const Submission& submission) const {
  if (!solution->launcher) {
    fail(Status::invalid_argument, "a plan for a named target cannot be enqueued: create the engine for a device");
  }
  Bindings bindings = solution->signature.bind(call).bindings;
  bindings[Role::shifts].buffer = solution->shifts.get();
  solution->launcher->enqueue(bindings, submission);
}

void Plan::enqueue(Bindings bindings, Relay& relay) const {
  bindings[Role::shifts].buffer = solution->shifts.get();
  solution->launcher->enqueue(bindings, relay);
}

}  // namespace clconv::core
