#include "process/driver.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <new>
#include <tuple>

namespace clconv::app {
namespace {

thread_local int64_t thread_allocations = 0;

template <typename Function, typename... Arguments>
auto real(const char* name, Arguments... arguments) {
  const int64_t before = thread_allocations;
  const auto result = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name))(arguments...);
  thread_allocations = before;
  return result;
}

cl_int verdict_on(const char* name) { return driver().verdict ? driver().verdict(name) : CL_SUCCESS; }

/// `references` is how many a successful call adds.
template <typename Function, typename... Arguments>
cl_int call(const char* name, int references, Arguments... arguments) {
  cl_int code = references < 0 ? CL_SUCCESS : verdict_on(name);
  if (code == CL_SUCCESS) code = real<Function>(name, arguments...);
  if (code == CL_SUCCESS) driver().references += references;
  return code;
}

template <typename Function, typename... Arguments>
auto create(const char* name, Arguments... arguments) -> decltype(real<Function>(name, arguments...)) {
  if (const cl_int code = verdict_on(name); code != CL_SUCCESS) {
    *std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...)) = code;
    return nullptr;
  }
  auto* const object = real<Function>(name, arguments...);
  if (object != nullptr) ++driver().references;
  return object;
}

cl_int amended(cl_int code, cl_uint key, void* answer) {
  if (code == CL_SUCCESS && answer != nullptr && driver().amend) driver().amend(key, answer);
  return code;
}

bool is_answered(cl_uint key, size_t room, void* answer, size_t* bytes) {
  const auto found = driver().answers.find(key);
  if (found == driver().answers.end()) return false;
  if (answer != nullptr) found->second.copy(static_cast<char*>(answer), room);
  if (bytes != nullptr) *bytes = found->second.size();
  return true;
}

int count_event(const cl_event* event) {
  driver().events += event != nullptr ? 1 : 0;
  return event != nullptr ? 1 : 0;
}

}  // namespace

Driver& driver() {
  static auto* const instance = new Driver;  // it must outlast the handles in statics
  return *instance;
}

int64_t host_allocations() { return thread_allocations; }

}  // namespace clconv::app

// A sanitizer has its own operator new, and then nothing is counted.
#ifndef CLCONV_TEST_SANITIZED
void* operator new(size_t bytes) {
  ++clconv::app::thread_allocations;
  void* memory = std::malloc(bytes == 0 ? 1 : bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*bytes*/) noexcept { std::free(memory); }
#endif

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses)
#define CALL(name, references, ...) clconv::app::call<decltype(name)>(#name, references, __VA_ARGS__)
#define CREATE(name, ...) clconv::app::create<decltype(name)>(#name, __VA_ARGS__)

#define COUNTED(Object, Handle)                                                        \
  cl_int clRetain##Object(Handle object) { return CALL(clRetain##Object, 1, object); } \
  cl_int clRelease##Object(Handle object) { return CALL(clRelease##Object, -1, object); }
COUNTED(Device, cl_device_id)
COUNTED(Context, cl_context)
COUNTED(CommandQueue, cl_command_queue)
COUNTED(MemObject, cl_mem)
COUNTED(Program, cl_program)
COUNTED(Kernel, cl_kernel)
COUNTED(Event, cl_event)

#define QUERY(name, Handle)                                                                  \
  cl_int name(Handle object, cl_uint key, size_t room, void* value, size_t* bytes) {         \
    if (clconv::app::is_answered(key, room, value, bytes)) return CL_SUCCESS;                \
    return clconv::app::amended(CALL(name, 0, object, key, room, value, bytes), key, value); \
  }
QUERY(clGetPlatformInfo, cl_platform_id)
QUERY(clGetDeviceInfo, cl_device_id)
QUERY(clGetContextInfo, cl_context)
QUERY(clGetCommandQueueInfo, cl_command_queue)
QUERY(clGetMemObjectInfo, cl_mem)
QUERY(clGetProgramInfo, cl_program)
QUERY(clGetKernelInfo, cl_kernel)

#define DEVICE_QUERY(name, Handle)                                                                        \
  cl_int name(Handle object, cl_device_id device, cl_uint key, size_t room, void* value, size_t* bytes) { \
    return clconv::app::amended(CALL(name, 0, object, device, key, room, value, bytes), key, value);      \
  }
DEVICE_QUERY(clGetProgramBuildInfo, cl_program)
DEVICE_QUERY(clGetKernelWorkGroupInfo, cl_kernel)

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                           void (*notify)(const char*, const void*, size_t, void*), void* data, cl_int* code) {
  return CREATE(clCreateContext, properties, count, devices, notify, data, code);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device, cl_command_queue_properties properties,
                                      cl_int* code) {
  return CREATE(clCreateCommandQueue, context, device, properties, code);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void* host, cl_int* code) {
  return CREATE(clCreateBuffer, context, flags, bytes, host, code);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts, const size_t* lengths,
                                     cl_int* code) {
  return CREATE(clCreateProgramWithSource, context, count, texts, lengths, code);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id* devices,
                                     const size_t* lengths, const unsigned char** binaries, cl_int* status,
                                     cl_int* code) {
  return CREATE(clCreateProgramWithBinary, context, count, devices, lengths, binaries, status, code);
}

cl_kernel clCreateKernel(cl_program program, const char* name, cl_int* code) {
  return CREATE(clCreateKernel, program, name, code);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      void (*notify)(cl_program, void*), void* data) {
  return CALL(clBuildProgram, 0, program, count, devices, options, notify, data);
}

// Pointers and offsets take turns, so an odd index is an offset, and four bytes are alpha or beta.
cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t bytes, const void* value) {
  if (index % 2 == 1 || bytes == sizeof(float)) ++clconv::app::driver().scalar_arguments;
  return CALL(clSetKernelArg, 0, kernel, index, bytes, value);
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint count, const cl_event* waits, cl_event* event) {
  return CALL(clEnqueueMarkerWithWaitList, clconv::app::count_event(event), queue, count, waits, event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t bytes,
                            const void* host, cl_uint count, const cl_event* waits, cl_event* event) {
  return CALL(clEnqueueWriteBuffer, clconv::app::count_event(event), queue, buffer, blocks, offset, bytes, host, count,
              waits, event);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t bytes,
                           void* host, cl_uint count, const cl_event* waits, cl_event* event) {
  return CALL(clEnqueueReadBuffer, clconv::app::count_event(event), queue, buffer, blocks, offset, bytes, host, count,
              waits, event);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t* offset,
                              const size_t* items, const size_t* group, cl_uint count, const cl_event* waits,
                              cl_event* event) {
  clconv::app::Driver& driver = clconv::app::driver();
  if (group != nullptr && *group > driver.largest_group) driver.largest_group = *group;
  if (driver.drops_launches) return clEnqueueMarkerWithWaitList(queue, count, waits, event);
  if (driver.gate) {
    cl_event gate = driver.gate(queue);
    clEnqueueBarrierWithWaitList(queue, 1, &gate, nullptr);
  }
  return CALL(clEnqueueNDRangeKernel, clconv::app::count_event(event), queue, kernel, rank, offset, items, group, count,
              waits, event);
}

cl_int clFinish(cl_command_queue queue) { return CALL(clFinish, 0, queue); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses)
