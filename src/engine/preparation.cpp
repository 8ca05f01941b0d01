#include "engine/preparation.hpp"

#include <utility>
#include <vector>

#include "problem/shapes.hpp"

namespace clconv::core {
namespace {

std::vector<std::pair<Program, Launch>> preparing_launches(const Recipe& recipe) {
  std::vector<std::pair<Program, Launch>> found;
  for (const Launch& launch : recipe.launches) {
    if (launch.prepares) found.emplace_back(recipe.programs[launch.program], launch).second.program = 0;
  }
  return found;
}

}  // namespace

void Preparation::enqueue(const Bindings& bindings, Relay& relay, bool is_last) const {
  if (launcher != nullptr) return launcher->enqueue(bindings, relay, is_last);
  const BoundBuffer &from = bindings[Role::w], &to = bindings[Role::prepared_w];
  const Submission copy = relay.next(is_last);
  check_cl(clEnqueueCopyBuffer(copy.queue, from.buffer, to.buffer, static_cast<size_t>(from.offset_bytes),
                               static_cast<size_t>(to.offset_bytes), static_cast<size_t>(bytes), copy.wait_count(),
                               copy.wait_events(), copy.event),
           "clEnqueueCopyBuffer");
}

Preparation plain_copy_for(const Problem& problem) {
  return {problem.constant_w ? shape_of(problem, Role::w).value_or(TensorShape()).bytes : 0};
}

bool prepare_alike(const Recipe& one, const Recipe& other) {
  return one.prepared_bytes == other.prepared_bytes && preparing_launches(one) == preparing_launches(other);
}

}  // namespace clconv::core
