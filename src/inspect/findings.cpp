#include "inspect/findings.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.hpp"
#include "inspect/driver.hpp"
#include "inspect/readers.hpp"
#include "inspect/scan.hpp"
#include "inspect/waits.hpp"

namespace clconv::inspect {
namespace {

using core::concat;
using core::Vendor;

Report report_on(std::string_view kernel, const Reports& reports) {
  const auto found = reports.find(kernel);
  return found == reports.end() ? Report() : found->second;
}

Figure figure_of(std::optional<int64_t> Report::* member, const Report& driver, const Report& offline) {
  const std::optional<int64_t>&first = driver.*member, &second = offline.*member;
  if (!first) return {second, second ? offline.origin : ""};
  if (!second) return {first, driver.origin};
  return {first, concat(driver.origin, "; ", offline.origin, first == second ? " agrees" : concat(" gives ", *second))};
}

constexpr int64_t kAmdFrameBytes = 4;  // that its compiler adds to any private memory, though nothing is spilled

/// Kernels move a long sum to private memory on purpose, once in a thousand terms. The source tells,
/// so that it holds for an edited one too.
int64_t set_aside_bytes(std::string_view source, int group_size) {
  const auto parameter = [&](std::string_view name) {
    return std::clamp<int64_t>(number_after(source, concat("\n#define ", name, ' ')).value_or(0), 0, 1 << 20);
  };
  constexpr int64_t kSumBytes = 4;
  if (parameter("BLOCK_K") != 0) {
    const int64_t ways = std::max<int64_t>(parameter("WAYS"), 1);
    return kSumBytes * parameter("TILE_M") * parameter("TILE_N") / std::max<int64_t>(group_size / ways, 1);
  }

  // The length of a kernel's blocks, and the factors of a work-item's sums.
  static constexpr auto kSums = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"BLOCK_CHANNELS", "ITEM_COLUMNS ITEM_H PERIOD_W"},
      {"BLOCK_TILES", "ITEM_COLUMNS ITEM_TAPS_H ITEM_TAPS_W"},
      {"BLOCK_TILES", "BLOCK_RESULTS TAPS_W"},
      {"BLOCK_SPANS", "BLOCK_RESULTS TILE_W"},
      {"BLOCK_WALKS", "CHANNELS TERM_CHANNELS TAPS_D TAPS_H TAPS_W"},
  });
  for (const auto& [block, factors] : kSums) {
    int64_t sums = parameter(block) != 0 ? 1 : 0;
    for (const std::string_view name : core::split(factors, ' '))
      sums = std::min<int64_t>(sums * parameter(name), 1 << 20);
    if (sums > 0) return kSumBytes * sums;
  }
  return 0;
}

void read_machine_code(const Report& offline, Vendor vendor, LaunchFindings& found) {
  found.code = offline.machine_code;
  found.code_origin = offline.code_origin;
  const std::vector<Instruction> code = decode(offline.machine_code, vendor);
  found.main_loop = main_loop_of(code, vendor);
  found.product = found.main_loop->product;
  if (vendor == Vendor::amd) found.overtaking_barriers = barriers_that_overtake(code);
}

}  // namespace

ProgramFindings examine(const core::BuiltProgram& built, const core::Site& site, const core::DeviceInfo& device,
                        NvidiaCode code) {
  DriverAnswer driver = built.program ? ask_driver(site, device, built) : DriverAnswer();
  const bool has_compiler = device.vendor != Vendor::unknown;
  return {std::move(driver.reports),
          has_compiler ? compile_offline(built.source, device, code, driver.ptx) : Compiled()};
}

LaunchFindings findings_for(const core::Launch& launch, const core::Source& source, const ProgramFindings& program,
                            const core::DeviceInfo& device) {
  const Report driver = report_on(launch.kernel, program.by_driver);
  const Report offline = report_on(launch.kernel, program.offline.reports);
  LaunchFindings found;
  found.wave_size = figure_of(&Report::wave_size, driver, offline).value.value_or(device.wave_size);
  found.registers = figure_of(&Report::registers, driver, offline);
  found.private_bytes = figure_of(&Report::private_bytes, driver, offline);
  found.local_bytes = figure_of(&Report::local_bytes, driver, offline);
  found.missing = program.offline.missing;
  found.error = program.offline.error;
  if (device.vendor == Vendor::unknown) return found;

  if (const std::optional<int64_t> bytes = found.private_bytes.value) {
    const int64_t sums = set_aside_bytes(source.text, launch.group_size);
    const int64_t reserve = sums > 0 && device.vendor == Vendor::amd ? kAmdFrameBytes : 0;
    found.set_aside_bytes = std::min(*bytes, sums + reserve);
    found.spill_bytes = *bytes - found.set_aside_bytes;
  }
  if (found.registers.value && found.local_bytes.value) {
    const int64_t registers = offline.reserved_registers.value_or(*found.registers.value);
    found.occupancy =
        occupancy_of({launch.groups, launch.group_size, found.wave_size, registers, *found.local_bytes.value}, device);
  }
  if (!offline.machine_code.empty()) {
    read_machine_code(offline, device.vendor, found);
  } else if (!offline.ptx.empty()) {
    found.code = offline.ptx;
    found.code_origin = program.by_driver.empty() ? "clang-19's PTX" : "the driver's PTX";
    found.product = ptx_product(offline.ptx);
  } else if (found.missing.empty() && found.error.empty()) {
    found.error = concat("the compiler's output has no kernel named ", launch.kernel);
  }
  return found;
}

}  // namespace clconv::inspect
