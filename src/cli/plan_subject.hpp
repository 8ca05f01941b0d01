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

inline core::Subject subject_for(const Plan& plan) {
  const auto enqueue = [plan](const core::TrialCall& call) {
    plan.submit(call.queue, tensors_of(call), call.workspace, {}, {call.alpha, call.beta, call.workspace_offset});
  };
  return {enqueue, plan.workspace_bytes(), core::summation_of(plan.kernel())};
}

}  // namespace clconv
