// What the trials on one device share.
#pragma once

#include <memory>

#include "base/opencl.hpp"

namespace clconv::core {

class TrialKernels;

/// For one thread at a time.
class Testbed {
 public:
  /// Retains the context, and makes a plain in-order queue: profiling would add gaps between launches.
  Testbed(cl_context context, cl_device_id device);
  ~Testbed();
  Testbed(const Testbed&) = delete;
  Testbed& operator=(const Testbed&) = delete;

  cl_context context() const { return context_.get(); }
  cl_command_queue queue() const { return queue_.get(); }

  /// Compiled on first use. Only sampled trials need them.
  TrialKernels& kernels();

 private:
  ClContext context_;
  cl_device_id device_;
  ClQueue queue_;
  std::unique_ptr<TrialKernels> kernels_;
};

}  // namespace clconv::core
