#include "device/discovery.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "device/recognition.hpp"

namespace clconv::core {
namespace {

// The vendors' queries, which not every cl_ext.h has.
constexpr cl_device_info kNvidiaCapabilityMajor = 0x4000;
constexpr cl_device_info kNvidiaCapabilityMinor = 0x4001;
constexpr cl_device_info kNvidiaKernelTimeout = 0x4005;
constexpr cl_device_info kAmdBoardName = 0x4038;
constexpr cl_device_info kAmdWavefrontWidth = 0x4043;
constexpr cl_device_info kIntelSubGroupSizes = 0x4108;
constexpr cl_device_info kIntelIpVersion = 0x4250;

/// Drivers advertise an extension and still refuse some of its queries, on CPUs above all.
template <typename T>
T optional_info(cl_device_id device, cl_device_info key) {
  size_t bytes = 0;
  return clGetDeviceInfo(device, key, 0, nullptr, &bytes) == CL_SUCCESS ? cl_info<T>(device, key) : T{};
}

int count_of(cl_device_id device, cl_device_info key) { return static_cast<int>(optional_info<cl_uint>(device, key)); }

int64_t bytes_of(cl_device_id device, cl_device_info key) {
  return static_cast<int64_t>(std::min<cl_ulong>(cl_info<cl_ulong>(device, key), INT64_MAX));
}

DeviceKind kind_of(cl_device_id device) {
  const auto type = cl_info<cl_device_type>(device, CL_DEVICE_TYPE);
  if ((type & CL_DEVICE_TYPE_GPU) != 0) return DeviceKind::gpu;
  return (type & CL_DEVICE_TYPE_CPU) != 0 ? DeviceKind::cpu : DeviceKind::other;
}

/// Kernels lay their work-items out along the first dimension, which may have a lower limit than the group.
int max_group_size(cl_device_id device) {
  const size_t first_dimension = cl_info<std::vector<size_t>>(device, CL_DEVICE_MAX_WORK_ITEM_SIZES).at(0);
  return static_cast<int>(
      std::min<size_t>({cl_info<size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE), first_dimension, INT32_MAX}));
}

void add_vendor_attributes(cl_device_id device, DriverReport& report) {
  if (report.has_extension("cl_nv_device_attribute_query")) {
    report.compute_capability =
        count_of(device, kNvidiaCapabilityMajor) * 10 + count_of(device, kNvidiaCapabilityMinor);
    report.has_watchdog = count_of(device, kNvidiaKernelTimeout) != 0;
  }
  if (report.has_extension("cl_amd_device_attribute_query")) {
    report.board_name = optional_info<std::string>(device, kAmdBoardName);
    report.wave_size = count_of(device, kAmdWavefrontWidth);
  }
  if (report.has_extension("cl_intel_required_subgroup_size")) {
    const auto sizes = optional_info<std::vector<size_t>>(device, kIntelSubGroupSizes);
    if (!sizes.empty()) report.wave_size = static_cast<int>(std::ranges::min(sizes));
  }
  if (report.has_extension("cl_intel_device_attribute_query")) {
    report.ip_version = optional_info<cl_uint>(device, kIntelIpVersion);
  }
}

DriverReport ask_driver(cl_device_id device) {
  DriverReport report;
  report.name = cl_info<std::string>(device, CL_DEVICE_NAME);
  report.platform = cl_info<std::string>(cl_info<cl_platform_id>(device, CL_DEVICE_PLATFORM), CL_PLATFORM_NAME);
  report.driver = cl_info<std::string>(device, CL_DRIVER_VERSION);
  report.version = cl_info<std::string>(device, CL_DEVICE_VERSION);
  report.language_version = optional_info<std::string>(device, CL_DEVICE_OPENCL_C_VERSION);
  report.extensions = cl_info<std::string>(device, CL_DEVICE_EXTENSIONS);
  report.kind = kind_of(device);
  report.shares_host_memory = count_of(device, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
  report.compute_units = count_of(device, CL_DEVICE_MAX_COMPUTE_UNITS);
  report.megahertz = count_of(device, CL_DEVICE_MAX_CLOCK_FREQUENCY);
  report.max_group_size = max_group_size(device);
  report.vector_floats = count_of(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT);
  report.local_bytes = bytes_of(device, CL_DEVICE_LOCAL_MEM_SIZE);
  report.max_buffer_bytes = bytes_of(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  report.cache_bytes = bytes_of(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE);
  add_vendor_attributes(device, report);
  return report;
}

/// Empty on an error, which is how the loader says that it has no platform, and a driver that its card is absent.
template <typename Id, typename GetIds, typename... Keys>
std::vector<Id> ids_from(GetIds get_ids, Keys... keys) {
  cl_uint count = 0;
  if (get_ids(keys..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Id> ids(count);
  if (get_ids(keys..., count, ids.data(), nullptr) != CL_SUCCESS) return {};
  return ids;
}

/// Throws if there are platforms: then a driver is installed, and it is the card that is missing.
void refuse_empty_platforms() {
  std::vector<std::string> names;
  for (cl_platform_id platform : ids_from<cl_platform_id>(clGetPlatformIDs)) {
    names.push_back(cl_info<std::string>(platform, CL_PLATFORM_NAME));
  }
  if (names.empty()) return;
  fail(Status::device_error, "no OpenCL device was found by the installed platforms (", join(names, ", "),
       "); see that the card is there and that this user may open it, or install its vendor's OpenCL driver");
}

}  // namespace

std::vector<cl_device_id> list_devices() {
  std::vector<cl_device_id> devices;
  for (cl_platform_id platform : ids_from<cl_platform_id>(clGetPlatformIDs)) {
    const auto own = ids_from<cl_device_id>(clGetDeviceIDs, platform, cl_device_type{CL_DEVICE_TYPE_ALL});
    devices.insert(devices.end(), own.begin(), own.end());
  }
  return devices;
}

cl_device_id find_device(std::string_view selector) {
  const std::vector<cl_device_id> devices = list_devices();
  if (devices.empty()) refuse_empty_platforms();
  std::vector<DriverReport> reports(devices.size());
  std::ranges::transform(devices, reports.begin(), ask_driver);
  return devices.at(select_device(reports, selector));
}

DeviceInfo read_device(cl_device_id device) {
  const DriverReport report = ask_driver(device);
  if (const std::string obstacle = obstacle_of(report); !obstacle.empty()) fail(Status::unsupported, obstacle);
  return recognise(report);
}

}  // namespace clconv::core
