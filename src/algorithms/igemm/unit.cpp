#include "algorithms/igemm/unit.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "algorithms/common/quantised.hpp"
#include "algorithms/igemm/units.hpp"
#include "device/targets.hpp"

namespace clconv::core::igemm {
namespace {

constexpr std::string_view kEmulationPrefix = "twin-";  // and then a named target

struct Entry {
  std::string_view name;
  std::optional<Path> matrix_path{};
};

constexpr auto kUnits = std::to_array<Entry>({
    {"mma", Path::nvidia_mma},
    {"mfma", Path::amd_mfma},
    {"wmma", Path::amd_wmma},
    {"dpas", Path::intel_dpas},
    {"dot"},
    {"fma"},
    {"twin-sm_75", Path::nvidia_mma},
    {"twin-sm_80", Path::nvidia_mma},
    {"twin-gfx90a", Path::amd_mfma},
    {"twin-gfx942", Path::amd_mfma},
    {"twin-gfx1100", Path::amd_wmma},
    {"twin-gfx1201", Path::amd_wmma},
    {"twin-acm-g10", Path::intel_dpas},
    {"twin-pvc", Path::intel_dpas},
});

/// A card's own unit, with portable code for its instructions.
class EmulatedUnit : public Unit {
 public:
  explicit EmulatedUnit(std::unique_ptr<Unit> unit) : unit_(std::move(unit)) {}

  std::vector<Tiling> tilings() const override { return unit_->tilings(); }
  std::vector<Tiling> tilings_in_ways() const override { return unit_->tilings_in_ways(); }
  Obstacle obstacle(const Tiling& tiling) const override { return unit_->obstacle(tiling); }

  Mapping map(const Tiling& tiling) const override {
    constexpr double kSlowdown = 1e6;  // so that the cost model never prefers one
    Mapping mapping = unit_->map(tiling);
    mapping.doubles_registers = false;
    mapping.mailbox_bytes = mapping.group_size * kLargestMailboxBytes;
    mapping.pipe_clocks *= kSlowdown;
    return mapping;
  }

  void describe(const Tiling& tiling, KernelBuilder& kernel, Recipe& recipe) const override {
    unit_->describe(tiling, kernel, recipe);
  }

 private:
  std::unique_ptr<Unit> unit_;
};

std::unique_ptr<Unit> matrix_unit(Path path, bool emulated, const Conv& conv, const DeviceInfo& card) {
  const MatrixUnit matrix{matrix_instruction(card, path, carried_type(conv)), emulated};
  return (path == Path::nvidia_mma ? warp_unit : wave_unit)(matrix, conv, card);
}

}  // namespace

std::span<const std::string_view> unit_names() {
  static constexpr auto kNames = [] {
    std::array<std::string_view, kUnits.size()> names;
    std::ranges::transform(kUnits, names.begin(), &Entry::name);
    return names;
  }();
  return kNames;
}

std::unique_ptr<Unit> open_unit(std::string_view name, const Conv& conv, const DeviceInfo& device) {
  const std::optional<Path> path = std::ranges::find(kUnits, name, &Entry::name)->matrix_path;
  if (!path) return (name == "dot" ? dot_unit : fma_unit)(conv, device);
  if (!name.starts_with(kEmulationPrefix)) return matrix_unit(*path, false, conv, device);
  require_path(device, Path::emulation);
  return std::make_unique<EmulatedUnit>(
      matrix_unit(*path, true, conv, named_target(name.substr(kEmulationPrefix.size()))));
}

}  // namespace clconv::core::igemm
