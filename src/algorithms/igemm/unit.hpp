// A multiply unit is what the implicit GEMM multiplies its staged tiles with. To add one, write its file under
// cl_kernels/matrix/ (fma.cl shows what that provides) and a Unit, and list it in unit.cpp.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "algorithms/common/kernel_builder.hpp"
#include "device/device_info.hpp"

namespace clconv::core::igemm {

struct Tiling {
  int rows = 0, columns = 0, terms = 0;  // of a work-group's tile
  int part_rows = 0, part_columns = 0;   // of one work-item, or of one wave on a matrix unit
  int stages = 2;

  int parts() const { return rows / part_rows * (columns / part_columns); }
  bool operator==(const Tiling&) const = default;
};

/// What lies side by side in a staged tile. With `as_read`, whichever does in the tensor.
enum class TileOrder { lines, terms, as_read };

/// What a unit needs of the rest of the kernel, and what it costs.
struct Mapping {
  int group_size = 0;
  Type staged = Type::f32;  // the operands' type, or their sums'
  TileOrder order = TileOrder::lines;
  int lines_padding = 0, terms_padding = 0;  // elements after a run of either kind, against bank conflicts
  int spare_bytes = 0;                       // for the unit's own use, at the end of each stage
  bool copies_async = false;                 // with cp.async, where the vectors allow it
  int row_period = 0;                        // a work-item's rows repeat at this distance, in order
  bool truncates = false;                    // its additions, so that errors grow with the length of a sum
  bool doubles_registers = false;            // with Intel's option for half as many threads
  std::vector<Path> paths{};

  int fragment_registers = 0;    // of a work-item, besides its sums
  double pipe_clocks = 0;        // for which a step occupies the multipliers of a compute unit
  double item_instructions = 0;  // that a work-item issues in a step
  double fragment_bytes = 0;     // that the work-group reads from local memory in a step
};

/// The most that a work-item has before it spills.
inline int item_registers(const Mapping& mapping, const DeviceInfo& device) {
  return mapping.doubles_registers ? 2 * device.item_registers : device.item_registers;
}

struct Unit {
  std::string_view name;

  /// The tilings worth trying. Refuses the types and devices that it does not serve.
  std::vector<Tiling> (*tilings)(const Conv& conv, const DeviceInfo& device);

  /// Refuses those too, and a tiling that it cannot hold. The parts are known to divide the tile.
  Mapping (*map)(const Conv& conv, const DeviceInfo& device, const Tiling& tiling);

  /// Adds its defines and files.
  void (*include)(const Conv& conv, const DeviceInfo& device, const Tiling& tiling, KernelBuilder& kernel);
};

extern const Unit kFmaUnit;
extern const Unit kDotUnit;
extern const Unit kNvidiaMmaUnit;
extern const Unit kAmdMfmaUnit;
extern const Unit kAmdWmmaUnit;
extern const Unit kIntelDpasUnit;

/// The matrix units in portable code, for Path::emulation.
std::span<const Unit> twin_units();

std::span<const Unit* const> units();
std::span<const std::string_view> unit_names();
const Unit& unit_named(std::string_view name);

}  // namespace clconv::core::igemm
