#include "engine/subject.hpp"

#include <array>

namespace clconv::core {
namespace {

Enqueue enqueue_of(const Plan& plan) {
  return [plan](const TrialCall& call) {
    std::array<clconv_tensor, kRoleNames.size()> tensors{};
    size_t count = 0;
    for (const auto& [role, buffer, offset] : call.tensors) {
      tensors.at(count++) = {static_cast<clconv_role>(role), buffer, offset};
    }
    plan.enqueue({{tensors.data(), count}, call.workspace, call.workspace_offset, call.alpha, call.beta}, {call.queue});
  };
}

}  // namespace

Subject subject_of(const Plan& plan) {
  const auto prepare_filter = [plan](cl_command_queue queue, const TrialTensor& w, const GuardedBuffer& to) {
    return enqueue_of(plan.prepared(w.buffer, w.offset, {to.get(), static_cast<size_t>(to.offset())}, {queue}));
  };
  return {enqueue_of(plan), static_cast<size_t>(plan.workspace_bytes()), summation_of(plan.kernel()), prepare_filter,
          static_cast<size_t>(plan.preparation().bytes)};
}

Subject subject_of(const Sequence& sequence) {
  const auto enqueue = [sequence](const TrialCall& call) {
    std::vector<clconv_rebinding> changes;
    for (size_t index = 0; index < sequence.calls().size(); ++index) {
      for (const auto& [role, buffer, offset] : call.tensors) {
        changes.push_back({index, {static_cast<clconv_role>(role), buffer, offset}});
      }
    }
    sequence.rebound(changes).enqueue(call.workspace, call.workspace_offset, {call.queue});
  };
  return {enqueue, static_cast<size_t>(sequence.workspace_bytes())};
}

}  // namespace clconv::core
