/* Three of OpenCL's functions. Preloaded, they are a driver whose card is absent. As the loader, they lack the rest. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <string.h>

static char name[] = "Empty";

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id* platforms, cl_uint* num_platforms) {
  if (num_entries > 0) platforms[0] = (cl_platform_id)name;
  if (num_platforms != NULL) *num_platforms = 1;
  return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name, size_t param_value_size,
                         void* param_value, size_t* param_value_size_ret) {
  if (platform != (cl_platform_id)name || param_name != CL_PLATFORM_NAME) return CL_INVALID_VALUE;
  if (param_value_size >= sizeof name) memcpy(param_value, name, sizeof name);
  if (param_value_size_ret != NULL) *param_value_size_ret = sizeof name;
  return CL_SUCCESS;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type device_type, cl_uint num_entries, cl_device_id* devices,
                      cl_uint* num_devices) {
  (void)platform, (void)device_type, (void)num_entries, (void)devices, (void)num_devices;
  return CL_DEVICE_NOT_FOUND;
}
