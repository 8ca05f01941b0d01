#include "algorithms/chain/cost.hpp"

#include <algorithm>
#include <cmath>

#include "algorithms/common/cost_model.hpp"

namespace clconv::core::chain {
namespace {

// A compute unit has so few waves that nothing hides a latency, and the parts of a tile's time add up.
constexpr double kStartClocks = 5000;     // of a chain, to clear the counters and draw the first tiles
constexpr double kHandoverClocks = 3500;  // from a call's last store to the next one's first product
constexpr double kBusyClocks = 600;       // more, if no group was idle and could get ready meanwhile
constexpr double kTileClocks = 2700;      // for each further tile of a group
constexpr double kSplitClocks = 2700, kSplitBatchClocks = 300, kSplitsAtOnce = 6;
constexpr double kVectorQuadClocks = 240, kQuadClocks = 600;  // for a quad of each work-item

constexpr double kStageClocks = 370, kShareClocks = 22, kPartClocks = 53;
constexpr double kAheadBatchClocks = 210, kAheadBatch = 4;    // of elements that are copied asynchronously
constexpr double kWaitedBatchClocks = 890, kWaitedBatch = 8;  // and of those that are not
constexpr double kMatrixFmas = 780;                           // a clock, as local memory can feed them
constexpr double kFmaShare = 0.8, kSchedulers = 4;
constexpr double kOpenTrafficShare = 0.42;  // of the cache's time, that the stages do not hide

constexpr double kTermBatchClocks = 420, kVectorTermClocks = 32, kTermClocks = 56;
constexpr double kFactorBatchClocks = 340, kFactorBatch = 4;

struct Estimate {
  Estimate(const TiledLayer& tiled_layer, const Room& group_room, const DeviceInfo& card)
      : tiled(tiled_layer),
        room(group_room),
        device(card),
        rows(product(std::min<int64_t>(tiled.tiling.m, tiled.layer.rows))),
        columns(product(std::min<int64_t>(tiled.tiling.n, tiled.band_channels()))),
        busy_share(std::min(ratio(tiled.tiles(), device.compute_units), 1.0)) {}

  /// The quads that a work-item takes.
  double turns() const {
    const double quads =
        tiled.layer.result_goes_down ? std::ceil(columns / kQuad) * tiled.tiling.m : rows * tiled.tiling.n / kQuad;
    return std::ceil(quads / room.group_size);
  }

  double direct_clocks() const {
    const Layer& layer = tiled.layer;
    const double terms = product(tiled.listed_terms());
    const double sectors = layer.result_goes_down ? 1 : std::max(kSectorBytes / (columns * layer.operand_bytes), 1.0);
    const double term_clocks = (layer.source_has_quads ? kVectorTermClocks : kTermClocks) * sectors;
    const double factor_batches = std::ceil(terms * tiled.tiling.n / room.group_size / kFactorBatch);
    return terms *
               (turns() * kTermBatchClocks / kTermsAtOnce + rows * columns / kQuad / room.group_size * term_clocks) +
           factor_batches * kFactorBatchClocks * busy_share;
  }

  /// For a stage of one operand.
  double copy_clocks(const Access& access, double lines, AsyncCopy copy) const {
    const int vector = tiled.vector(access);
    const bool is_ahead = can_copy(copy, int64_t{vector} * tiled.layer.operand_bytes);
    if (vector > 1) return is_ahead ? 0 : kLoadLatencyClocks;
    const double copies = lines * tiled.tiling.k / room.group_size;
    return is_ahead ? std::ceil(copies / kAheadBatch) * kAheadBatchClocks
                    : std::ceil(copies / kWaitedBatch) * kWaitedBatchClocks;
  }

  double staged_clocks(const Kind& kind) const {
    const auto& [layer, tiling] = tiled;
    const AsyncCopy copy = copy_of(kind, device);
    const double terms = product(tiled.split_terms(layer.terms)), stages = std::ceil(terms / tiling.k);
    const double parts = std::ceil(rows / kPart) * std::ceil(columns / kPart);
    const double fmas =
        kind.has_matrix_unit ? std::min(kMatrixFmas, device.unit_matrix_fmas) : kFmaShare * device.unit_fmas;
    const double bytes = (rows + columns) * terms * layer.operand_bytes * busy_share * device.compute_units;
    return stages * (kStageClocks + copy_clocks(layer.source, rows, copy) + copy_clocks(layer.factor, columns, copy)) +
           parts * kPart * kPart * terms / std::max(fmas, device.unit_fmas / 2) /
               std::min(parts * tiling.shares / kSchedulers, 1.0) +
           kOpenTrafficShare * bytes / device.cache_bytes_per_second * device.clock_hz +
           tiling.shares * (kShareClocks + parts * kPartClocks);
  }

  double store_clocks() const {
    const int splits = tiled.tiling.splits;
    const bool has_vectors = tiled.result_has_quads() && !tiled.layer.result_goes_down;
    return turns() * (has_vectors ? kVectorQuadClocks : kQuadClocks) +
           (splits > 1 ? kSplitClocks + turns() * std::ceil(splits / kSplitsAtOnce) * kSplitBatchClocks : 0);
  }

  const TiledLayer& tiled;
  const Room& room;
  const DeviceInfo& device;
  double rows, columns;  // of a tile
  double busy_share;     // of the compute units
};

}  // namespace

double link_seconds(const TiledLayer& tiled, const Kind& kind, const Room& room, const DeviceInfo& device) {
  const Estimate tile(tiled, room, device);
  const double rounds = product(ceil_div(tiled.tiles(), device.compute_units));
  const double tile_clocks =
      (tiled.tiling.is_direct ? tile.direct_clocks() : tile.staged_clocks(kind)) + tile.store_clocks();
  const double clocks = kHandoverClocks + kBusyClocks * std::max(2 * tile.busy_share - 1, 0.0) + rounds * tile_clocks +
                        (rounds - 1) * kTileClocks;
  return clocks / device.clock_hz + tiled.layer.memory_bytes / device.memory_bytes_per_second;
}

double start_seconds(const DeviceInfo& device) { return device.launch_seconds + kStartClocks / device.clock_hz; }

}  // namespace clconv::core::chain
