// A multiply unit is what the implicit GEMM multiplies its staged tiles with: D[m, n] += A[m, k] * B[k, n], where A is
// the source and B the factor. cl_kernels/matrix/unit.cl says what its file provides.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "algorithms/common/instructions.hpp"
#include "algorithms/common/refusal.hpp"
#include "problem/conv.hpp"

namespace clconv::core::igemm {

struct Tiling {
  int tile_m = 0, tile_n = 0, tile_k = 0;  // of a work-group
  int part_m = 0, part_n = 0;              // of one work-item, or of one wave on a matrix unit
  int stages = 2;
  int ways = 1;  // sets of parts that each cover the tile, and sum their own share of a stage

  int part_k() const { return tile_k / ways; }
  int parts() const { return tile_m / part_m * (tile_n / part_n) * ways; }

  /// That all work-items hold together.
  int sums() const { return tile_m * tile_n * ways; }
  bool operator==(const Tiling&) const = default;
};

/// What lies side by side in a staged tile. With `as_read`, whichever does in the tensor.
enum class TileOrder { mn, k, as_read };

/// What a unit needs of the rest of the kernel, and what it costs.
struct Mapping {
  int group_size = 0;
  Type staged = Type::f32;  // the operands' type, or their sums'
  TileOrder order = TileOrder::mn;
  int mn_padding = 0, k_padding = 0;  // elements after a run of either kind, against bank conflicts; with 0, a swizzle
  bool swizzles_bands = false;        // of a turned tile; see matrix/tile.cl
  bool reads_blocks = false;          // of A; likewise
  bool runs_ahead = false;            // where registers allow it; see igemm/order_ahead.cl
  bool holds_pairs = false;           // of neighbouring columns, which igemm/store_runs.cl needs
  bool sums_lines = false;            // and takes u8 as it is; see igemm/fragment_lines.cl
  int mailbox_bytes = 0;              // for an emulation, at the end of each stage
  AsyncCopy copy = AsyncCopy::none;   // where the vectors allow it
  int m_period = 0;                   // a work-item's m repeat at this distance, in order
  bool truncates = false;             // its additions, so that errors grow with the length of a sum
  bool doubles_registers = false;     // with Intel's option for half as many threads

  int fragment_registers = 0;    // of a work-item, besides its sums
  int ahead_registers = 0;       // that it needs beyond those to run ahead
  double pipe_clocks = 0;        // for which a step occupies the multipliers of a compute unit
  double item_instructions = 0;  // that a work-item issues in a step
  double fragment_bytes = 0;     // that the work-group reads from local memory in a step
};

/// The most that a work-item has before it spills. The compiler's own share does not grow with Intel's second set.
inline int item_registers(const Mapping& mapping, const DeviceInfo& device) {
  constexpr int kSecondSet = 128;
  return device.item_registers + (mapping.doubles_registers ? kSecondSet : 0);
}

/// A unit for one problem's type on one device. A tiling that it is given has parts that divide the tile.
class Unit {
 public:
  virtual ~Unit() = default;

  /// Those worth trying.
  virtual std::vector<Tiling> tilings() const = 0;

  /// Small tiles in several ways, for a small result whose long sums no workspace lets work-groups share.
  virtual std::vector<Tiling> tilings_in_ways() const { return {}; }

  virtual Obstacle obstacle(const Tiling& tiling) const = 0;
  virtual Mapping map(const Tiling& tiling) const = 0;

  /// Sets UNIT and that file's parameters, and notes its path.
  virtual void describe(const Tiling& tiling, KernelBuilder& kernel, Recipe& recipe) const = 0;
};

/// As they stand in kernel ids.
std::span<const std::string_view> unit_names();

/// Refuses the types and devices that the unit does not serve.
std::unique_ptr<Unit> open_unit(std::string_view name, const Conv& conv, const DeviceInfo& device);

}  // namespace clconv::core::igemm
