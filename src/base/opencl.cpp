#include "base/opencl.hpp"

#include <array>

#include "base/error.hpp"

namespace clconv::core {
namespace {

struct NamedCode {
  cl_int code;
  std::string_view name;
};

#define NAMED(code) \
  NamedCode { code, #code }
constexpr std::array kNamedCodes = {
    NAMED(CL_DEVICE_NOT_FOUND),
    NAMED(CL_DEVICE_NOT_AVAILABLE),
    NAMED(CL_COMPILER_NOT_AVAILABLE),
    NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE),
    NAMED(CL_OUT_OF_RESOURCES),
    NAMED(CL_OUT_OF_HOST_MEMORY),
    NAMED(CL_PROFILING_INFO_NOT_AVAILABLE),
    NAMED(CL_BUILD_PROGRAM_FAILURE),
    NAMED(CL_MISALIGNED_SUB_BUFFER_OFFSET),
    NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
    NAMED(CL_INVALID_VALUE),
    NAMED(CL_INVALID_PLATFORM),
    NAMED(CL_INVALID_DEVICE),
    NAMED(CL_INVALID_CONTEXT),
    NAMED(CL_INVALID_QUEUE_PROPERTIES),
    NAMED(CL_INVALID_COMMAND_QUEUE),
    NAMED(CL_INVALID_MEM_OBJECT),
    NAMED(CL_INVALID_BINARY),
    NAMED(CL_INVALID_BUILD_OPTIONS),
    NAMED(CL_INVALID_PROGRAM),
    NAMED(CL_INVALID_PROGRAM_EXECUTABLE),
    NAMED(CL_INVALID_KERNEL_NAME),
    NAMED(CL_INVALID_KERNEL),
    NAMED(CL_INVALID_ARG_INDEX),
    NAMED(CL_INVALID_ARG_VALUE),
    NAMED(CL_INVALID_ARG_SIZE),
    NAMED(CL_INVALID_KERNEL_ARGS),
    NAMED(CL_INVALID_WORK_GROUP_SIZE),
    NAMED(CL_INVALID_WORK_ITEM_SIZE),
    NAMED(CL_INVALID_EVENT_WAIT_LIST),
    NAMED(CL_INVALID_EVENT),
    NAMED(CL_INVALID_OPERATION),
    NAMED(CL_INVALID_BUFFER_SIZE),
    NAMED(CL_INVALID_GLOBAL_WORK_SIZE),
};
#undef NAMED

}  // namespace

std::string cl_error_text(cl_int code) {
  for (const NamedCode& named : kNamedCodes) {
    if (named.code == code) return concat(named.name, " (", code, ')');
  }
  return concat("error ", code);
}

void fail_cl(cl_int code, std::string_view call) {
  const bool exhausted = code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY;
  fail(exhausted ? Status::out_of_memory : Status::device_error, call, " failed with ", cl_error_text(code));
}

ClContext create_context(cl_device_id device) {
  const auto platform = reinterpret_cast<cl_context_properties>(cl_info<cl_platform_id>(device, CL_DEVICE_PLATFORM));
  const std::array<cl_context_properties, 3> properties = {CL_CONTEXT_PLATFORM, platform, 0};
  return create_cl<ClContext>("clCreateContext", clCreateContext, properties.data(), 1U, &device, nullptr, nullptr);
}

ClQueue create_queue(cl_context context, cl_device_id device, cl_command_queue_properties properties) {
  return create_cl<ClQueue>("clCreateCommandQueue", clCreateCommandQueue, context, device, properties);
}

ClBuffer create_buffer(cl_context context, size_t bytes, const void* contents) {
  const cl_mem_flags flags = CL_MEM_READ_WRITE | (contents != nullptr ? CL_MEM_COPY_HOST_PTR : 0);
  return create_cl<ClBuffer>("clCreateBuffer", clCreateBuffer, context, flags, bytes, const_cast<void*>(contents));
}

}  // namespace clconv::core
