// The OpenCL 1.2 API with owned handles, checked calls and typed queries.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/opencl_functions.hpp"

namespace clconv::core {

/// Such as "CL_OUT_OF_RESOURCES (-5)".
std::string cl_error_text(cl_int code);

/// Throws Status::out_of_memory or Status::device_error, naming the call and the code.
[[noreturn]] void fail_cl(cl_int code, std::string_view call);

inline void check_cl(cl_int code, std::string_view call) {
  if (code != CL_SUCCESS) fail_cl(code, call);
}

/// One reference to an OpenCL object.
template <typename Raw, auto kRetain, auto kRelease>
class ClHandle {
 public:
  ClHandle() = default;

  /// Takes over a reference that the caller owns.
  explicit ClHandle(Raw raw) : raw_(raw) {}
  ClHandle(ClHandle&& other) noexcept : raw_(other.release()) {}
  ClHandle& operator=(ClHandle&& other) noexcept {
    std::swap(raw_, other.raw_);
    return *this;
  }
  ~ClHandle() {
    if (raw_ != nullptr) kRelease(raw_);
  }

  /// Adds a reference to an object that stays the caller's.
  static ClHandle retained(Raw raw) {
    check_cl(kRetain(raw), "retaining an OpenCL object");
    return ClHandle(raw);
  }

  Raw get() const { return raw_; }
  Raw release() { return std::exchange(raw_, nullptr); }
  explicit operator bool() const { return raw_ != nullptr; }

  /// For a call that returns a new object through a pointer. The handle must be empty.
  Raw* out() { return &raw_; }

 private:
  Raw raw_ = nullptr;
};

using ClDevice = ClHandle<cl_device_id, clRetainDevice, clReleaseDevice>;
using ClContext = ClHandle<cl_context, clRetainContext, clReleaseContext>;
using ClQueue = ClHandle<cl_command_queue, clRetainCommandQueue, clReleaseCommandQueue>;
using ClBuffer = ClHandle<cl_mem, clRetainMemObject, clReleaseMemObject>;
using ClProgram = ClHandle<cl_program, clRetainProgram, clReleaseProgram>;
using ClKernel = ClHandle<cl_kernel, clRetainKernel, clReleaseKernel>;
using ClEvent = ClHandle<cl_event, clRetainEvent, clReleaseEvent>;

/// Calls a clCreate function, whose last parameter receives the code.
template <typename Handle, typename Create, typename... Arguments>
Handle create_cl(std::string_view call, Create create, Arguments... arguments) {
  cl_int code = CL_SUCCESS;
  Handle handle(create(arguments..., &code));
  check_cl(code, call);
  return handle;
}

ClContext create_context(cl_device_id device);
ClQueue create_queue(cl_context context, cl_device_id device, cl_command_queue_properties properties = 0);

/// Filled from `contents` unless that is null.
ClBuffer create_buffer(cl_context context, size_t bytes, const void* contents = nullptr);

/// Calls a clGet*Info function for a plain value, a std::vector of them or a std::string.
template <typename T, typename Get, typename... Keys>
T query_cl(std::string_view call, Get get, Keys... keys) {
  T value{};
  if constexpr (std::is_trivially_copyable_v<T>) {
    check_cl(get(keys..., sizeof(T), &value, nullptr), call);  // NOLINT(bugprone-sizeof-expression): T may be a handle
  } else {
    size_t bytes = 0;
    check_cl(get(keys..., 0, nullptr, &bytes), call);
    value.resize(bytes / sizeof(typename T::value_type));  // NOLINT(bugprone-sizeof-expression)
    if (!value.empty()) check_cl(get(keys..., bytes, value.data(), nullptr), call);
    if constexpr (std::is_same_v<T, std::string>) value.erase(value.find_last_not_of('\0') + 1);
  }
  return value;
}

template <typename T>
T cl_info(cl_platform_id platform, cl_platform_info key) {
  return query_cl<T>("clGetPlatformInfo", clGetPlatformInfo, platform, key);
}

template <typename T>
T cl_info(cl_device_id device, cl_device_info key) {
  return query_cl<T>("clGetDeviceInfo", clGetDeviceInfo, device, key);
}

template <typename T>
T cl_info(cl_context context, cl_context_info key) {
  return query_cl<T>("clGetContextInfo", clGetContextInfo, context, key);
}

template <typename T>
T cl_info(cl_command_queue queue, cl_command_queue_info key) {
  return query_cl<T>("clGetCommandQueueInfo", clGetCommandQueueInfo, queue, key);
}

template <typename T>
T cl_info(cl_mem buffer, cl_mem_info key) {
  return query_cl<T>("clGetMemObjectInfo", clGetMemObjectInfo, buffer, key);
}

template <typename T>
T cl_info(cl_program program, cl_program_info key) {
  return query_cl<T>("clGetProgramInfo", clGetProgramInfo, program, key);
}

template <typename T>
T cl_info(cl_event event, cl_event_info key) {
  return query_cl<T>("clGetEventInfo", clGetEventInfo, event, key);
}

}  // namespace clconv::core
