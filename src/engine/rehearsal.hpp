// Under a driver that is known to miscompute some kernels, no plan is given out before it has been seen to be right.
#pragma once

#include "engine/plan.hpp"

namespace clconv::core {

/// Runs the plan once on data and a queue of its own. Throws Status::build_failed if the result is wrong.
void rehearse(const Site& site, const Plan& plan);

}  // namespace clconv::core
