// A CPU to plan for, whatever machine the tests run on.
#pragma once

#include <cstdint>

#include "device/recognition.hpp"

namespace clconv::test {

inline core::DeviceInfo fake_cpu(int64_t local_bytes) {
  core::DriverReport report;
  report.kind = core::DeviceKind::cpu;
  report.max_group_size = 1024;
  report.vector_floats = 8;
  report.local_bytes = local_bytes;
  report.max_buffer_bytes = int64_t{1} << 30;
  return core::recognise(report);
}

}  // namespace clconv::test
