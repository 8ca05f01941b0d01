// Where the public API meets a trial, for the tool and the tests.
#pragma once

#include "clconv/clconv.hpp"
#include "trial/trial.hpp"

namespace clconv {

inline Tensors tensors_of(const core::TrialCall& call) {
  Tensors tensors;
  for (const core::TrialTensor& tensor : call.tensors) {
    tensors[static_cast<Role>(tensor.role)] = {tensor.buffer, tensor.offset};
  }
  return tensors;
}

inline core::Enqueue enqueue_for(const Plan& plan) {
  return [plan](const core::TrialCall& call) {
    plan.submit(call.queue, tensors_of(call), call.workspace, {}, {call.alpha, call.beta, call.workspace_offset});
  };
}

inline core::Subject subject_for(const Plan& plan) {
  const auto prepare_filter = [plan](cl_command_queue queue, const core::TrialTensor& w,
                                     const core::GuardedBuffer& to) {
    return enqueue_for(plan.prepared(queue, {w.buffer, w.offset}, to.get(), static_cast<size_t>(to.offset())));
  };
  return {enqueue_for(plan), plan.workspace_bytes(), core::summation_of(plan.kernel()), prepare_filter,
          plan.prepared_w_bytes()};
}

}  // namespace clconv
