#include "trial/testbed.hpp"

#include "trial/trial_kernels.hpp"

namespace clconv::core {

Testbed::Testbed(cl_context context, cl_device_id device)
    : context_(ClContext::retained(context)), device_(device), queue_(create_queue(context, device)) {}

Testbed::~Testbed() = default;

TrialKernels& Testbed::kernels() {
  if (!kernels_) kernels_ = std::make_unique<TrialKernels>(context(), device_, queue());
  return *kernels_;
}

}  // namespace clconv::core
