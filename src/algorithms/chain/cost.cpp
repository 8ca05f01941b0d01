#include "algorithms/chain/cost.hpp"

#include <algorithm>

#include "algorithms/common/cost_model.hpp"

namespace clconv::core::chain {
namespace {

constexpr double kStartClocks = 3000;
constexpr double kHandoverClocks = 1500, kTileClocks = 2500, kStageClocks = 100, kSplitClocks = 2500;
constexpr double kUnitBytesPerClock = 50;
constexpr double kSchedulers = 4;
constexpr double kCopyInstructions = 12, kQuadInstructions = 50, kTapInstructions = 24, kLoneTapInstructions = 36;

double direct_clocks(const TiledLayer& tiled, double rows, double columns, const Room& room) {
  const double turns = std::ceil(rows * tiled.tiling.n / kQuad / room.group_size);
  const double terms = product(round_up(tiled.layer.terms, 9));
  const double waves = rows * tiled.tiling.n / kQuad / kWaveSize;
  const double bytes =
      rows * std::max(columns * tiled.layer.operand_bytes, tiled.layer.result_goes_down ? 0 : kSectorBytes) * 3;
  return turns * terms / 9 * 400 + bytes / kUnitBytesPerClock +
         std::max(waves / kSchedulers, 2.0) * terms *
             (tiled.layer.source_has_quads ? kTapInstructions : kLoneTapInstructions);
}

double staged_clocks(const TiledLayer& tiled, double rows, double columns, const Kind& kind, const Room& room,
                     const DeviceInfo& device) {
  const auto& [layer, tiling] = tiled;
  const double terms = product(tiled.split_terms(layer.terms)), stages = std::ceil(terms / tiling.k);
  const double parts = std::ceil(rows / kPart) * std::ceil(columns / kPart);
  const double bytes = (rows + columns) * terms * layer.operand_bytes;
  const double copies = terms * (rows / tiled.vector(layer.source) + columns / tiled.vector(layer.factor));
  const double fragment_clocks = (bytes + parts * 2 * kPart * terms * layer.operand_bytes) / kLocalBytesPerClock;
  const double busy = std::max(std::min(parts * tiling.shares / (2 * kSchedulers), 1.0), 0.125);
  const double product_clocks =
      parts * kPart * kPart * terms / (kind.has_matrix_unit ? 1000 : 0.8 * device.unit_fmas) / busy;
  double waits = 0;
  for (const auto& [access, lines] : {std::pair(layer.source, rows), std::pair(layer.factor, columns)}) {
    if (tiled.vector(access) * layer.operand_bytes < 4)
      waits += stages * std::ceil(lines * tiling.k / 8 / room.group_size) * 500;
  }
  return stages * kStageClocks + waits + 2 * tiling.shares * rows * columns * kWordBytes / kLocalBytesPerClock +
         longest_of({bytes / kUnitBytesPerClock, fragment_clocks,
                     product_clocks + copies / kWaveSize * kCopyInstructions / kSchedulers});
}

}  // namespace

double link_seconds(const TiledLayer& tiled, const Kind& kind, const Room& room, const DeviceInfo& device) {
  const auto& [layer, tiling] = tiled;
  const double rows = product(std::min<int64_t>(tiling.m, layer.rows));
  const double columns = product(std::min<int64_t>(tiling.n, tiled.band_channels()));
  const double sums = tiling.is_direct ? direct_clocks(tiled, rows, columns, room)
                                       : staged_clocks(tiled, rows, columns, kind, room, device);
  const double store = rows * columns / kQuad / kWaveSize * kQuadInstructions / kSchedulers;
  const double split =
      tiling.splits == 1 ? 0 : kSplitClocks + (1 + tiling.splits) * rows * columns * kWordBytes / kUnitBytesPerClock;
  const double rounds = product(ceil_div(tiled.tiles(), device.compute_units));
  return kHandoverClocks / device.clock_hz +
         longest_of({rounds * (kTileClocks + sums + store + split) / device.clock_hz,
                     layer.memory_bytes / device.memory_bytes_per_second});
}

double start_seconds(const DeviceInfo& device) { return device.launch_seconds + kStartClocks / device.clock_hz; }

}  // namespace clconv::core::chain
