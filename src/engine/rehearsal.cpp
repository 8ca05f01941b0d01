#include "engine/rehearsal.hpp"

#include "base/error.hpp"
#include "engine/subject.hpp"

namespace clconv::core {

void rehearse(const Site& site, const Plan& plan) {
  TrialOptions options;
  options.data = Data::exact;
  options.shifts = plan.options.shifts;
  Testbed testbed(site.context, site.device);
  const Verdict verdict = Trial(testbed, plan.problem, options).verify(subject_of(plan));
  if (!verdict.passed()) fail(Status::build_failed, "this driver miscomputes it: ", verdict.failure);
}

}  // namespace clconv::core
