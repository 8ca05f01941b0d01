#include "api/boundary.hpp"
#include "base/opencl.hpp"

// The calls are made in our namespace, where OpenCL's names may stand for loaded functions.
namespace clconv::core {
namespace {

void wait_for(cl_event event) { check_cl(clWaitForEvents(1, &event), "clWaitForEvents"); }
void release(cl_event event) { clReleaseEvent(event); }

}  // namespace
}  // namespace clconv::core

using namespace clconv::core;

clconv_status clconv_event_wait(cl_event event) {
  return event == nullptr ? CLCONV_SUCCESS : guarded([&] { wait_for(event); });
}

void clconv_event_release(cl_event event) {
  if (event != nullptr) guarded([&] { release(event); });
}
