#include "engine/gauge.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "codegen/listing.hpp"
#include "runtime/launcher.hpp"

namespace clconv::core {
namespace {

constexpr int64_t kWords = 1024, kDeclaredBytes = 4 * kWords;

void find_limits(const Site& site, cl_program program, DeviceInfo& device) {
  const auto kernel = create_cl<ClKernel>("clCreateKernel", clCreateKernel, program, "gauge");
  device.max_group_size = std::clamp(allowed_group_size(kernel.get(), site.device), 1, device.max_group_size);

  const auto whole_bytes = static_cast<int64_t>(cl_info<cl_ulong>(site.device, CL_DEVICE_LOCAL_MEM_SIZE));
  const int64_t counted_bytes = std::max(counted_local_bytes(kernel.get(), site.device), kDeclaredBytes);
  device.local_bytes = std::min(device.local_bytes, whole_bytes * kDeclaredBytes / counted_bytes);
}

void find_flaws(const Site& site, cl_program program, DeviceInfo& device) {
  constexpr cl_int kTurns = 70000;  // llvmpipe allows a work-item 65535, in all its loops together
  std::array<cl_int, 5> values = {1, 1, kTurns};
  const ClQueue queue = create_queue(site.context, site.device);
  const ClBuffer buffer = create_buffer(site.context, sizeof values, values.data());
  const auto kernel = create_cl<ClKernel>("clCreateKernel", clCreateKernel, program, "known_answers");
  cl_mem argument = buffer.get();
  const size_t one = 1;
  check_cl(clSetKernelArg(kernel.get(), 0, sizeof(cl_mem), static_cast<const void*>(&argument)), "clSetKernelArg");
  check_cl(clEnqueueNDRangeKernel(queue.get(), kernel.get(), 1, nullptr, &one, &one, 0, nullptr, nullptr),
           "clEnqueueNDRangeKernel");
  check_cl(clEnqueueReadBuffer(queue.get(), argument, CL_TRUE, 0, sizeof values, values.data(), 0, nullptr, nullptr),
           "clEnqueueReadBuffer");
  device.miscompares_longs = values[3] != 1;
  device.cuts_loops_short = values[4] != kTurns;
}

}  // namespace

bool needs_gauging(const DeviceInfo& device) {
  const bool is_known = device.vendor != Vendor::unknown || device.platform == "Portable Computing Language" ||
                        device.platform == "Oclgrind" || device.platform.starts_with("Intel(R) OpenCL");
  return !is_known && !device.hardware;
}

DeviceInfo gauged(const Site& site, DeviceInfo device, ProgramCache& programs) {
  const ParameterValues values = {{"WORDS", concat(kWords)}};
  const SharedProgram built = programs.get(assemble({"gauge", Listing("trial/gauge.cl", values).text()}));
  find_limits(site, built->program.get(), device);
  find_flaws(site, built->program.get(), device);
  return device;
}

std::string flaws_of(const DeviceInfo& device) {
  std::vector<std::string_view> flaws;
  if (device.miscompares_longs) flaws.emplace_back("compares 64-bit integers wrongly");
  if (device.cuts_loops_short) flaws.emplace_back("ends long loops early");
  return join(flaws, " and ");
}

}  // namespace clconv::core
