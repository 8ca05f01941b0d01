// This program defines the OpenCL functions that clconv calls, and passes them on to the real ones. So a test can
// count calls and objects, and make the driver fail, lie or stall.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "base/opencl.hpp"

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define CLCONV_TEST_SANITIZED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define CLCONV_TEST_SANITIZED
#endif
#endif

namespace clconv::app {

struct Driver {
  /// Asked before each call but a release, from any thread. Another code than CL_SUCCESS is returned in its place.
  std::function<cl_int(std::string_view call)> verdict;

  /// If set, it may change the answer to any query.
  std::function<void(cl_uint key, void* answer)> amend;

  /// The bytes that take the place of the answers to these queries.
  std::map<cl_uint, std::string> answers;

  /// If set, kernels wait for this user event, which it gives for the queue's context.
  std::function<cl_event(cl_command_queue)> gate;
  std::atomic<bool> drops_launches = false;

  std::atomic<int64_t> references = 0;  // to OpenCL objects, made or retained and not yet released
  std::atomic<int64_t> events = 0, scalar_arguments = 0;
  std::atomic<size_t> largest_group = 0;  // of the launches
};

Driver& driver();

/// How often this thread has called operator new outside the driver.
int64_t host_allocations();

/// Makes the driver honest again at the end of a test.
struct Honesty {
  Honesty() = default;
  Honesty(const Honesty&) = delete;
  Honesty& operator=(const Honesty&) = delete;
  ~Honesty() {
    driver().verdict = nullptr;
    driver().amend = nullptr;
    driver().answers.clear();
    driver().gate = nullptr;
    driver().drops_launches = false;
  }
};

}  // namespace clconv::app
