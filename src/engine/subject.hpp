#pragma once

#include "engine/plan.hpp"
#include "trial/trial.hpp"

namespace clconv::core {

/// The plan as something to verify or time. It is borrowed.
Subject subject_of(const Plan& plan);

}  // namespace clconv::core
