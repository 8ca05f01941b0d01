#include "device/recognition.hpp"

#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "base/error.hpp"
#include "device/discovery.hpp"
#include "device/targets.hpp"

namespace clconv::core {
namespace {

/// The names of the usable paths.
std::string paths_of(const DeviceInfo& device) {
  std::vector<std::string_view> names;
  for (size_t index = 0; index < kPathNames.size(); ++index) {
    if (device.can_use(static_cast<Path>(index))) names.push_back(kPathNames.at(index));
  }
  return join(names, " ");
}

DriverReport gpu(std::string_view name, std::string_view platform, int units) {
  DriverReport report;
  report.name = name;
  report.platform = platform;
  report.kind = DeviceKind::gpu;
  report.compute_units = units;
  report.megahertz = 1500;
  report.max_group_size = 256;
  report.local_bytes = 48 << 10;
  return report;
}

DriverReport nvidia_card(std::string_view name, int capability, int units) {
  DriverReport report = gpu(name, "NVIDIA CUDA", units);
  report.compute_capability = capability;
  return report;
}

DriverReport amd_card(std::string_view name, int wave_size) {
  DriverReport report = gpu(name, "AMD Accelerated Parallel Processing", 48);
  report.wave_size = wave_size;
  return report;
}

DriverReport intel_card(uint32_t ip_version, int engines, int smallest_sub_group, bool has_dpas) {
  DriverReport report = gpu("Intel(R) Graphics", "Intel(R) OpenCL Graphics", engines);
  report.ip_version = ip_version;
  report.wave_size = smallest_sub_group;
  report.extensions = "cl_intel_subgroup_matrix_multiply_accumulate_tf32 cl_khr_fp16 ";
  if (has_dpas) report.extensions += "cl_intel_subgroup_matrix_multiply_accumulate ";
  return report;
}

DriverReport cpu() {
  DriverReport report = gpu("pthread-znver3", "Portable Computing Language", 128);
  report.kind = DeviceKind::cpu;
  report.shares_host_memory = true;
  report.vector_floats = 8;
  return report;
}

std::string summary(const DriverReport& report) {
  const DeviceInfo device = recognise(report);
  return concat(device.architecture, ": ", paths_of(device));
}

TEST_CASE("NVIDIA's paths follow the compute capability") {
  CHECK(summary(nvidia_card("Tesla P100", 60, 56)) == "sm_60: ");
  CHECK(summary(nvidia_card("Tesla T4", 75, 40)) == "sm_75: nvidia-ptx nvidia-mma nvidia-chain nvidia-join nvidia-u8");
  CHECK(summary(nvidia_card("NVIDIA GeForce GTX 1660 Ti", 75, 24)) == "sm_75: nvidia-ptx nvidia-chain nvidia-join");
  CHECK(summary(nvidia_card("NVIDIA T400 4GB", 75, 6)) == "sm_75: nvidia-ptx nvidia-chain nvidia-join");
  CHECK(summary(nvidia_card("Orin", 87, 16)) ==
        "sm_87: nvidia-ptx nvidia-mma nvidia-large-local nvidia-chain nvidia-join nvidia-u8");
  CHECK(summary(nvidia_card("H100", 90, 132)) ==
        "sm_90: nvidia-ptx nvidia-mma nvidia-large-local nvidia-wgmma nvidia-chain nvidia-join nvidia-u8 "
        "nvidia-subpixels nvidia-amend nvidia-planes");
  CHECK(summary(nvidia_card("Next", 130, 200)) ==
        "sm_130: nvidia-ptx nvidia-mma nvidia-large-local nvidia-chain nvidia-join nvidia-u8");
}

TEST_CASE("NVIDIA's paths follow the driver's release") {
  const auto paths_under = [](std::string_view driver, int capability) {
    DriverReport report = nvidia_card("A card", capability, 100);
    report.driver = driver;
    return paths_of(recognise(report));
  };
  for (const char* driver : {"525.60.13", "545.23.06", "550.54.15", "552.44"}) {
    CHECK(paths_under(driver, 90) == paths_of(named_target("sm_80")));
  }
  for (const char* driver : {"555.42.02", "555.85", "580.95.05", "1000.1", "custom"}) {
    CHECK(paths_under(driver, 90) == paths_of(named_target("sm_90")));
  }
  CHECK(paths_under("435.21", 75) == paths_of(named_target("sm_70")));
  CHECK(paths_under("440.33.01", 75) == paths_of(named_target("sm_75")));
}

TEST_CASE("A card takes its limits from the driver and the rest from its architecture") {
  const DeviceInfo h100 = recognise(nvidia_card("NVIDIA H100 80GB HBM3", 90, 132));
  CHECK(h100.max_group_size == 256);
  CHECK(h100.clock_hz == 1.5e9);
  CHECK(h100.large_local_bytes == 232448);
  CHECK(h100.memory_bytes_per_second == doctest::Approx(3e12));
  CHECK(recognise(nvidia_card("NVIDIA H200", 90, 132)).memory_bytes_per_second == doctest::Approx(4.2e12));
  CHECK(recognise(nvidia_card("Half an H100", 90, 66)).memory_bytes_per_second == doctest::Approx(1.5e12));
}

TEST_CASE("AMD's chips are known by name, and never guessed") {
  CHECK(summary(amd_card("gfx90a:sramecc+:xnack-", 64)) == "gfx90a: amd-dot amd-mfma");
  CHECK(summary(amd_card("gfx908:sramecc+:xnack-", 64)) == "gfx908: amd-dot");
  CHECK(summary(amd_card("gfx1031", 32)) == "gfx1031: amd-dot");
  CHECK(summary(amd_card("gfx1151", 32)) == "gfx1151: amd-dot amd-wmma");
  CHECK(summary(amd_card("gfx1100", 64)) == "gfx1100: amd-dot");
  CHECK(recognise(amd_card("gfx1200", 32)).amd_family == AmdFamily::rdna4);
  for (const char* name : {"gfx1010:xnack-", "gfx1300", "gfx110", "Ellesmere", "pvc", ""}) {
    CHECK(summary(amd_card(name, 32)) == ": ");
  }
}

TEST_CASE("Intel's matrix units are known by their extension and the smallest sub-group") {
  CHECK(summary(intel_card(0x03000000, 96, 8, false)) == "tgllp: ");
  CHECK(summary(intel_card(0x030dc008, 512, 8, true)) == "acm-g10: intel-dpas");
  CHECK(summary(intel_card(0x030f0007, 448, 16, true)) == "pvc: intel-dpas");
  CHECK(summary(intel_card(0x0311c004, 128, 8, false)) == "intel-12.71: ");
  CHECK(summary(intel_card(0x000c0701, 512, 8, true)) == ": intel-dpas");
  CHECK(recognise(intel_card(0x030dc008, 512, 8, true)).compute_units == 32);
}

TEST_CASE("Xe2 and its successors take the figures of Battlemage, or of Lunar Lake if they share the host's memory") {
  const auto integrated = [](uint32_t ip_version) {
    DriverReport report = intel_card(ip_version, 64, 16, true);
    report.shares_host_memory = true;
    return report;
  };
  CHECK(summary(intel_card(0x05004000, 160, 16, true)) == "bmg: intel-dpas");
  CHECK(summary(intel_card(0x05008000, 256, 16, true)) == "bmg: intel-dpas");
  CHECK(summary(integrated(0x05010004)) == "lnl-m: intel-dpas");
  CHECK(summary(integrated(0x07800004)) == "intel-30.0: intel-dpas");

  const DeviceInfo battlemage = recognise(intel_card(0x05004000, 160, 16, true));
  CHECK(battlemage.compute_units == 20);
  CHECK(battlemage.wave_size == 16);
  CHECK(battlemage.memory_bytes_per_second == named_target("bmg").memory_bytes_per_second);
  CHECK(recognise(integrated(0x07800004)).memory_bytes_per_second == named_target("lnl-m").memory_bytes_per_second);
}

TEST_CASE("A known card under another driver is portable") {
  for (DriverReport report : {nvidia_card("H100", 90, 132), amd_card("gfx1100", 32), intel_card(0, 512, 8, true)}) {
    report.platform = "rusticl";
    CHECK(summary(report) == ": ");
    CHECK(recognise(report).vendor == Vendor::unknown);
  }
}

TEST_CASE("A CPU is portable on every platform") {
  DriverReport report = cpu();
  report.platform = "Intel(R) OpenCL";
  report.wave_size = 8;
  CHECK(summary(report) == ": ");
  CHECK(recognise(report).is_cpu);
  CHECK(recognise(report).vector_floats == 8);
}

TEST_CASE("Selecting a device") {
  DriverReport integrated = intel_card(0x03000000, 768, 8, false);
  integrated.shares_host_memory = true;
  DriverReport radeon = amd_card("gfx1030", 32);
  radeon.board_name = "AMD Radeon RX 6800";
  const std::vector<DriverReport> all = {cpu(), integrated, nvidia_card("GeForce GTX 1050", 61, 5), radeon};
  const auto first = [&](size_t count) { return std::span(all).first(count); };

  CHECK(select_device(first(1), "") == 0);
  CHECK(select_device(first(2), "") == 1);
  CHECK(select_device(first(3), "gpu") == 2);
  CHECK(select_device(all, "") == 3);
  CHECK(select_device(all, "CPU") == 0);
  CHECK(select_device(all, "1") == 1);
  CHECK(select_device(all, "1050") == 2);
  CHECK(select_device(all, "radeon") == 3);
  CHECK_THROWS_WITH_AS(select_device(all, "5"), doctest::Contains("device=5 matches no device"), Error);
  CHECK_THROWS_WITH_AS(select_device(first(1), "gpu"), doctest::Contains("0: pthread-znver3"), Error);
  CHECK_THROWS_WITH_AS(select_device(first(0), ""), doctest::Contains("no OpenCL platform"), Error);
}

TEST_CASE("Named targets") {
  CHECK(paths_of(named_target("gfx942")) == "amd-dot amd-mfma");
  CHECK(paths_of(named_target("pvc")) == "intel-dpas");
  CHECK(paths_of(named_target("minimal")).empty());
  CHECK_THROWS_WITH_AS(named_target("gfx9"), doctest::Contains("target=gfx9 is not known; use one of sm_"), Error);
  for (const std::string_view name : target_names()) {
    CAPTURE(name);
    const DeviceInfo device = named_target(name);
    CHECK(device.max_group_size <= device.unit_items);
    CHECK(std::max(device.local_bytes, device.large_local_bytes) <= device.unit_local_bytes);
    CHECK(device.state(Path::emulation).present);
  }
}

TEST_CASE("The machine's devices can be found by index and read") {
  const std::vector<cl_device_id> devices = list_devices();
  REQUIRE_FALSE(devices.empty());
  for (size_t index = 0; index < devices.size(); ++index) {
    CHECK(find_device(concat(index)) == devices[index]);
    const DeviceInfo device = read_device(devices[index]);
    CHECK_FALSE(device.name.empty());
    CHECK(device.max_group_size >= 1);
    CHECK(device.local_bytes >= 1024);
  }
}

}  // namespace
}  // namespace clconv::core
