#pragma once

#include "engine/sequence.hpp"
#include "trial/trial.hpp"

namespace clconv::core {

/// The plan as something to verify or time.
Subject subject_of(const Plan& plan);

/// Every call of the sequence takes the trial's tensors, and keeps its own alpha and beta.
Subject subject_of(const Sequence& sequence);

}  // namespace clconv::core
