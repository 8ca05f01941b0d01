#include "runtime/relay.hpp"

#include <utility>

#include "base/error.hpp"

namespace clconv::core {
namespace {

bool runs_in_order(const Site& site, cl_command_queue queue) {
  if (queue == nullptr) refuse_argument("the queue is null");
  if (cl_info<cl_context>(queue, CL_QUEUE_CONTEXT) != site.context) {
    refuse_argument("the queue belongs to another context than the plan: use an engine of its context");
  }
  if (cl_info<cl_device_id>(queue, CL_QUEUE_DEVICE) != site.device) {
    refuse_argument("the queue belongs to another device than the plan: use an engine of its device");
  }
  const auto properties = cl_info<cl_command_queue_properties>(queue, CL_QUEUE_PROPERTIES);
  return (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
}

}  // namespace

Relay::Relay(const Site& site, const Submission& whole, size_t commands)
    : whole_(whole), in_order_(runs_in_order(site, whole.queue)), commands_(commands) {}

// An event costs device time, so there is one only where it orders commands or the caller wants it.
Submission Relay::next() {
  previous_ = std::exchange(latest_, {});
  const std::span<const cl_event> after_previous(previous_.out(), previous_ ? 1U : 0U);
  const std::span<const cl_event> wait_list = started_++ == 0 ? whole_.wait_list : after_previous;
  const bool wanted = started_ == commands_ ? whole_.event != nullptr : !in_order_;
  return {whole_.queue, wait_list, wanted ? latest_.out() : nullptr};
}

void Relay::finish() {
  if (commands_ > 0) {
    if (whole_.event != nullptr) *whole_.event = latest_.release();
  } else if (whole_.event != nullptr || !whole_.wait_list.empty()) {
    check_cl(clEnqueueMarkerWithWaitList(whole_.queue, whole_.wait_count(), whole_.wait_events(), whole_.event),
             "clEnqueueMarkerWithWaitList");
  }
}

}  // namespace clconv::core
