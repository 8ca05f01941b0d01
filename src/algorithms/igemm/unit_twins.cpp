// A twin is a card's own unit with its instructions replaced by portable code from cl_kernels/twins/.
#include <array>
#include <utility>

#include "algorithms/common/refusal.hpp"
#include "algorithms/igemm/unit.hpp"
#include "device/targets.hpp"

namespace clconv::core::igemm {
namespace {

constexpr std::string_view kPrefix = "twin-";
constexpr int kMailboxWords = 16;
constexpr double kSlowdown = 1e6;  // so that the cost model never prefers one

struct Twin {
  std::string_view name;  // kPrefix and a named target
  const Unit* unit;
  const char* lane_map;
  const char* instructions = "wave_instruction.cl";

  DeviceInfo card(const DeviceInfo& device) const {
    require_path(device, Path::emulation);
    return named_target(name.substr(kPrefix.size()));
  }

  Mapping map(const Conv& conv, const DeviceInfo& device, const Tiling& tiling) const {
    Mapping mapping = unit->map(conv, card(device), tiling);
    mapping.copies_async = mapping.doubles_registers = false;
    mapping.spare_bytes = mapping.group_size * kMailboxWords * 4;
    mapping.paths = {Path::emulation};
    mapping.pipe_clocks *= kSlowdown;
    return mapping;
  }

  void include(const Conv& conv, const DeviceInfo& device, const Tiling& tiling, KernelBuilder& kernel) const {
    const DeviceInfo original = card(device);
    kernel.define("TWIN_LANES", original.wave_size);
    kernel.define("MAILBOX_WORDS", kMailboxWords);
    for (const char* file : {"mailboxes.cl", lane_map, "product.cl"}) kernel.include(concat("twins/", file));
    unit->include(conv, original, tiling, kernel);
    kernel.substitute(concat("matrix/", instructions), concat("twins/", instructions));
  }
};

constexpr auto kTwins = std::to_array<Twin>({
    {"twin-sm_80", &kNvidiaMmaUnit, "lanes_mma.cl", "nvidia_mma_ptx.cl"},
    {"twin-gfx90a", &kAmdMfmaUnit, "lanes_cdna.cl"},
    {"twin-gfx942", &kAmdMfmaUnit, "lanes_cdna.cl"},
    {"twin-gfx1100", &kAmdWmmaUnit, "lanes_rdna3.cl"},
    {"twin-gfx1201", &kAmdWmmaUnit, "lanes_rdna4.cl"},
    {"twin-acm-g10", &kIntelDpasUnit, "lanes_xmx.cl"},
    {"twin-pvc", &kIntelDpasUnit, "lanes_xmx.cl"},
});

template <size_t kIndex>
constexpr Unit unit_of_twin() {
  return {kTwins[kIndex].name,
          [](const Conv& conv, const DeviceInfo& device) {
            return kTwins[kIndex].unit->tilings(conv, kTwins[kIndex].card(device));
          },
          [](const Conv& conv, const DeviceInfo& device, const Tiling& tiling) {
            return kTwins[kIndex].map(conv, device, tiling);
          },
          [](const Conv& conv, const DeviceInfo& device, const Tiling& tiling, KernelBuilder& kernel) {
            kTwins[kIndex].include(conv, device, tiling, kernel);
          }};
}

template <size_t... kIndices>
constexpr auto units_of_twins(std::index_sequence<kIndices...> /*indices*/) {
  return std::array{unit_of_twin<kIndices>()...};
}

constexpr auto kTwinUnits = units_of_twins(std::make_index_sequence<kTwins.size()>());

}  // namespace

std::span<const Unit> twin_units() { return kTwinUnits; }

}  // namespace clconv::core::igemm
