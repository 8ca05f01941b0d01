#include "engine/plan.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "problem/problem_text.hpp"
#include "recipe/parts.hpp"

namespace clconv::core {
namespace {

const Site& site_of(const Solution& solution, std::string_view verb) {
  if (!solution.launcher)
    refuse_argument("a plan for a named target cannot be ", verb, ": create the engine for a device");
  return solution.launcher->site();
}

}  // namespace

std::string key_of(const Problem& problem, const PlanOptions& options) {
  return concat(key_of(problem), '\n', join(options.shifts, ","), '\n', options.kernel);
}

const Solution& Plan::active() const {
  const Solution* successor = solution->succession ? solution->succession->successor() : nullptr;
  return successor != nullptr ? *successor : *solution;
}

size_t Plan::launches(const CopyUses& copies) const {
  const Recipe& recipe = active().recipe;
  int64_t count = 0;
  for (const Launch& launch : recipe.launches) count += launch.prepares ? 0 : parts_of(launch);
  if (copies.reused() > 0) {
    count -= parts_of(*std::ranges::find(recipe.launches, false, &Launch::prepares));
    for (const OperandCopy& copy : recipe.copies) count += copies[copy.role].is_reused ? 0 : parts_of(copy.alone);
  }
  return static_cast<size_t>(count);
}

Preparation Plan::preparation() const {
  const int64_t bytes = solution->recipe.prepared_bytes;
  return bytes > 0 ? Preparation{bytes, solution->preparer.get()} : plain_copy_for(problem);
}

Plan Plan::prepared(cl_mem w, size_t w_offset, PreparedPlace place, const Submission& submission) const {
  const Site& site = site_of(*solution, "prepared");
  if (!problem.constant_w) refuse_argument("the plan has no filter to prepare: give its problem constant_w=1");
  const Preparation work = preparation();
  const clconv_tensor given{CLCONV_W, w, w_offset};
  const BoundCall bound = solution->signature.preparing(work.bytes).bind({.tensors = {&given, 1}, .prepared_w = place});
  Plan other = *this;
  other.filter = std::make_shared<const PreparedFilter>(
      PreparedFilter{ClBuffer::retained(place.buffer), place.offset, work.bytes});
  Relay relay(site, submission);
  work.enqueue(bound.bindings, relay, true);
  relay.finish();
  return other;
}

void Plan::enqueue(CallArguments call, const Submission& submission) const {
  const Site& site = site_of(*solution, "enqueued");
  if (problem.constant_w && !filter) {
    refuse_argument(
        "the plan has constant_w=1, but no prepared filter: prepare it, and enqueue the plan that this gives");
  }
  if (filter) call.prepared_w = {filter->buffer.get(), filter->offset};
  const Signature& signature = solution->signature;
  const Bindings bindings = (filter ? signature.prepared(filter->bytes).bind(call) : signature.bind(call)).bindings;
  Relay relay(site, submission);
  enqueue(bindings, relay, true);
  relay.finish();
}

void Plan::enqueue(Bindings bindings, Relay& relay, bool is_last) const {
  const Solution& running = active();
  bindings[Role::shifts].buffer = running.shifts.get();
  running.launcher->enqueue(bindings, relay, is_last);
}

}  // namespace clconv::core
