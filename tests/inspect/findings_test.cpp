#include "inspect/findings.hpp"

#include <doctest/doctest.h>

#include "base/text.hpp"
#include "device/targets.hpp"

namespace clconv::inspect {
namespace {

constexpr int64_t kMany = 1 << 20;

std::string held(std::string_view target, const Demand& demand) {
  const Occupancy found = occupancy_of(demand, core::named_target(target));
  return core::concat(found.waves, '/', found.wave_slots, ' ', found.limit);
}

TEST_CASE("Occupancy follows each vendor's rules, and names its limit") {
  CHECK(held("sm_90", {kMany, 256, 32, 32, 0}) == "64/64 wave slots");
  CHECK(held("sm_90", {kMany, 256, 32, 33, 0}) == "48/64 registers");
  CHECK(held("sm_90", {kMany, 96, 32, 168, 0}) == "12/64 registers");
  CHECK(held("sm_90", {kMany, 128, 32, 32, 57 << 10}) == "12/64 local memory");  // 4 groups, but for the driver's KiB
  CHECK(held("sm_90", {kMany, 320, 32, 160, 200 << 10}) == "10/64 registers and local memory");
  CHECK(held("sm_90", {133, 256, 32, 32, 0}) == "16/64 too few groups");
  CHECK(held("sm_86", {kMany, 64, 32, 32, 0}) == "32/48 wave slots");
  CHECK(held("gfx1100", {kMany, 128, 32, 96, 0}) == "64/64 wave slots");
  CHECK(held("gfx1100", {kMany, 128, 32, 97, 0}) == "48/64 registers");
  CHECK(held("gfx942", {kMany, 256, 64, 260, 0}) == "4/32 registers");
  CHECK(held("gfx906", {kMany, 256, 64, 84, 0}) == "12/40 registers");
  CHECK(held("acm-g10", {kMany, 256, 8, 256, 0}) == "64/128 registers");
  CHECK(held("pvc", {kMany, 256, 32, 64, 0}) == "64/64 wave slots");
  CHECK(held("tgllp", {kMany, 256, 16, 64, 48 << 10}) == "32/112 local memory");
}

LaunchFindings found_in(const ProgramFindings& program, const std::string& source = "") {
  const core::Launch launch{.kernel = "gemm", .groups = kMany, .group_size = 128, .arguments = {}};
  return findings_for(launch, {source, ""}, program, core::named_target("sm_90"));
}

TEST_CASE("The driver's figures come first, and the offline compiler's stand beside them") {
  const Report driver{.registers = 168, .local_bytes = 64, .origin = "the driver"};
  const Report ptxas{.registers = 128, .private_bytes = 8, .local_bytes = 64, .origin = "ptxas"};
  const LaunchFindings found = found_in({{{"gemm", driver}}, {{{"gemm", ptxas}}, "nvdisasm", ""}});
  CHECK(found.registers.value == 168);
  CHECK(found.registers.origin == "the driver; ptxas gives 128");
  CHECK(found.local_bytes.origin == "the driver; ptxas agrees");
  CHECK(found.private_bytes.origin == "ptxas");
  CHECK(found.occupancy->room == 3);
  CHECK(!found.main_loop);
  CHECK(found.missing == "nvdisasm");
  CHECK(found.error.empty());
}

TEST_CASE("Sums that are set aside are no spills") {
  const ProgramFindings program{{{"gemm", {.private_bytes = 300}}}, {}};
  const std::string tile = "\n#define TILE_M 128\n#define TILE_N 64  // columns\n#define BLOCK_K ";
  CHECK(found_in(program, tile + "0").spill_bytes == 300);
  CHECK(found_in(program, tile + "4096").spill_bytes == 44);
  CHECK(found_in(program, tile + "4096\n#define WAYS 2").spill_bytes == 0);
  const std::string item =
      "\n#define ITEM_COLUMNS 2\n#define ITEM_TAPS_H 5\n#define ITEM_TAPS_W 7\n#define BLOCK_TILES ";
  CHECK(found_in(program, item + "0").spill_bytes == 300);
  CHECK(found_in(program, item + "16").spill_bytes == 20);
}

}  // namespace
}  // namespace clconv::inspect
