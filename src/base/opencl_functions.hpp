// OpenCL's functions: those that are linked, or under CLCONV_LOAD_OPENCL those of a loader that is opened at run time.
#pragma once

#ifdef __APPLE__
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif

#include "base/shared_library.hpp"

// All that the library, the tool and the Python module call. One that is left out fails the link of the wheel's tool.
// clang-format off
#define CLCONV_OPENCL_FUNCTIONS(X) \
  X(clBuildProgram) \
  X(clCreateBuffer) \
  X(clCreateCommandQueue) \
  X(clCreateContext) \
  X(clCreateKernel) \
  X(clCreateProgramWithBinary) \
  X(clCreateProgramWithSource) \
  X(clCreateSubBuffer) \
  X(clEnqueueBarrierWithWaitList) \
  X(clEnqueueCopyBuffer) \
  X(clEnqueueFillBuffer) \
  X(clEnqueueMarkerWithWaitList) \
  X(clEnqueueNDRangeKernel) \
  X(clEnqueueReadBuffer) \
  X(clEnqueueWriteBuffer) \
  X(clFinish) \
  X(clFlush) \
  X(clGetCommandQueueInfo) \
  X(clGetContextInfo) \
  X(clGetDeviceIDs) \
  X(clGetDeviceInfo) \
  X(clGetEventInfo) \
  X(clGetEventProfilingInfo) \
  X(clGetKernelInfo) \
  X(clGetKernelWorkGroupInfo) \
  X(clGetMemObjectInfo) \
  X(clGetPlatformIDs) \
  X(clGetPlatformInfo) \
  X(clGetProgramBuildInfo) \
  X(clGetProgramInfo) \
  X(clReleaseCommandQueue) \
  X(clReleaseContext) \
  X(clReleaseDevice) \
  X(clReleaseEvent) \
  X(clReleaseKernel) \
  X(clReleaseMemObject) \
  X(clReleaseProgram) \
  X(clRetainCommandQueue) \
  X(clRetainContext) \
  X(clRetainDevice) \
  X(clRetainEvent) \
  X(clRetainKernel) \
  X(clRetainMemObject) \
  X(clRetainProgram) \
  X(clSetKernelArg) \
  X(clWaitForEvents)
// clang-format on

namespace clconv::core {

#define CLCONV_ENUMERATOR(name) name,
enum class ClFunction { CLCONV_OPENCL_FUNCTIONS(CLCONV_ENUMERATOR) };
#undef CLCONV_ENUMERATOR

/// The first call finds all the functions. Until one has, each throws Status::device_error, naming what is missing. So
/// no object is ever made or retained that could not be released.
AnyFunction load_cl(ClFunction function);

/// Is called as the function is, through its conversion.
template <typename Pointer, ClFunction kFunction>
struct LoadedClFunction {
  operator Pointer() const { return reinterpret_cast<Pointer>(load_cl(kFunction)); }
};

}  // namespace clconv::core

#ifdef CLCONV_LOAD_OPENCL
namespace clconv {

// Inside this namespace they hide OpenCL's own names. They define none of its symbols, so an application may link it.
#define CLCONV_STAND_IN(name) inline constexpr core::LoadedClFunction<decltype(&::name), core::ClFunction::name> name;
CLCONV_OPENCL_FUNCTIONS(CLCONV_STAND_IN)
#undef CLCONV_STAND_IN

}  // namespace clconv
#endif
