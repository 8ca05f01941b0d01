#include <algorithm>
#include <cmath>

#include "algorithms/grouped/tile.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

constexpr size_t kCandidates = 6;
constexpr int kMostItems = 256;

constexpr double kPackInstructions = 10;    // for its address, its guard and its access to global memory
constexpr double kRepeatInstructions = 10;  // more, with a padding mode
constexpr double kTurnInstructions = 12;    // besides products and reads
constexpr double kTileInstructions = 80;    // of a work-item
constexpr double kWeightInstructions = 25;
constexpr double kLaneSumInstructions = 3;                // for each lane's share of a weight's gradient
constexpr double kSharedReadBytes = 8;                    // what a vector that many lanes read costs local memory
constexpr double kLocalSlack = 1.2;                       // over local memory's own time
constexpr int kPacksInFlight = 16, kWeightsInFlight = 8;  // of a work-item
constexpr double kTransposeWaitClocks = 1000;             // for a channels-last tile to become planes, and back
constexpr double kTurnWaitClocks = 40, kInstructionWaitClocks = 0.5;

/// The multiply-adds of one strip with one row of the filter, less those with padding that the kernel leaves out.
double row_fmas(const Tile& tile, const CorrelationAxis& width) {
  if (!tile.whole_rows) return product(tile.tile_w, width.terms) / product(width.divisor);
  double fmas = 0;
  for (int64_t tap = 0; tap < width.terms; ++tap) {
    const double first = ratio(-width.counted_from(tile.start_w).origin - tap * width.term_step, width.row_step);
    const double end = first + ratio(tile.span * width.divisor, width.row_step);
    fmas += std::max(std::min<double>(end, tile.tile_w) - std::max(first, 0.0), 0.0) / product(width.divisor);
  }
  return fmas;
}

/// The instructions that move a tile between global and local memory.
double moving_instructions(const Planes& planes, Type type, double byte_instructions) {
  const double conversion = is_byte(type) ? byte_instructions : bytes_of(type) < 4 ? 1 : 0;
  const double local_accesses =
      planes.channels_last ? 2.0 * planes.vector : std::ceil(ratio(planes.vector, planes.piece));
  return planes.packs() *
         (kPackInstructions + (planes.repeats ? kRepeatInstructions : 0) + local_accesses + conversion * planes.vector);
}

double moved_bytes(const Planes& planes, Type type) {
  const double run = product(planes.channels_last ? planes.count : planes.columns * planes.rows, bytes_of(type));
  return planes.packs() * planes.vector * bytes_of(type) * std::ceil(run / kSectorBytes) * kSectorBytes / run;
}

Work work_of(const Tile& tile, const Conv& conv, const Stencil& stencil, const DeviceInfo& device) {
  const Footprint footprint = tile.footprint(stencil, device);
  const bool to_filter = stencil.computes_filter;
  const double turns = to_filter
                           ? std::ceil(ratio(tile.rows * tile.strips, tile.lanes))
                           : product(stencil.group_sources, ceil_div(stencil.height.terms, stencil.height.divisor));
  const double span_reads = std::ceil(ratio(tile.span, tile.source.piece));
  const double shared_reads = to_filter ? product(tile.block_results, ceil_div(tile.tile_w, tile.result.piece))
                                        : std::ceil(ratio(stencil.width.terms * tile.block_results, 4));
  const double turn_instructions =
      tile.block_results * row_fmas(tile, stencil.width) + span_reads + shared_reads + kTurnInstructions;
  const bool shares_span = !to_filter && stencil.group_results > tile.block_results;
  const double turn_local_bytes =
      product(tile.span, shares_span ? kWordBytes / 2 : kWordBytes) + kSharedReadBytes * shared_reads;
  const double turn_clocks =
      std::max(turn_instructions / device.unit_fmas, kLocalSlack * turn_local_bytes / kLocalBytesPerClock);

  const double weights = product(tile.result.count, stencil.group_sources, stencil.taps());
  const double moving = moving_instructions(tile.source, stencil.source.type, kFromByteInstructions) +
                        moving_instructions(tile.result, stencil.result.type, kToByteInstructions) +
                        tile.source.packs() * tile.source.vector * stencil.change_instructions;
  const double tile_clocks =
      footprint.group_size * (turns * turn_clocks + kTileInstructions / device.unit_fmas) + moving / device.unit_fmas;
  const double filter_clocks =
      weights * (kWeightInstructions + (to_filter ? kLaneSumInstructions * tile.lanes : 0)) / device.unit_fmas;
  const double tiles = to_filter ? std::ceil(ratio(tile.tiles, tile.splits)) : 1;

  const double batches = std::ceil(tile.source.packs() / (kPacksInFlight * footprint.group_size)) +
                         (to_filter ? std::ceil(tile.result.packs() / (kPacksInFlight * footprint.group_size))
                                    : std::ceil(weights / (kWeightsInFlight * footprint.group_size)));
  const double tile_bytes =
      moved_bytes(tile.source, stencil.source.type) + moved_bytes(tile.result, stencil.result.type);
  const double groups = product(tile.work_groups(stencil));
  return {.groups = groups,
          .footprint = footprint,
          .busy_clocks = tiles * tile_clocks + filter_clocks,
          .waiting_clocks = tiles * ((1 + batches) * kLoadLatencyClocks +
                                     (tile.source.channels_last && !to_filter ? kTransposeWaitClocks : 0) +
                                     turns * (kTurnWaitClocks + kInstructionWaitClocks * turn_instructions)),
          .cache_bytes = product(tile.group_blocks, tile.tiles, tile_bytes) + groups * weights * kWordBytes,
          .memory_bytes = tensor_bytes(conv)};
}

/// Gives bwd-weights as many lanes as fit, and the splits that fill the device `waves` times.
void share_out(TileConfig& config, int waves, const Conv& conv, const Stencil& stencil, const DeviceInfo& device) {
  config.lanes = 1;
  const Tile alone(stencil, config);
  const auto most_lanes = static_cast<int64_t>(std::min(kMostItems, device.max_group_size) / alone.items(stencil));
  config.lanes = even_tile(int64_t{config.rows} * config.strips, std::max<int64_t>(most_lanes, 1));
  const int64_t resident = resident_groups(Tile(stencil, config).footprint(stencil, device), device);
  const int64_t wanted = conv.work_groups.value_or(waves * resident * device.compute_units) / alone.group_blocks;
  config.splits = even_splits(alone.tiles, wanted, conv);
}

/// Offers the tiles whose work-items have the strip and the channels of `config`, as one kind.
void offer_shapes(TileConfig config, const Conv& conv, const Stencil& stencil, const DeviceInfo& device,
                  Shortlist& list) {
  const int64_t all_strips = ceil_div(stencil.width.rows, config.tile_w);
  config.strips = even_tile(all_strips, stencil.height.rows == 1 ? 64 : std::max(64 / config.tile_w, 2));
  const Shortlist::Kind kind = list.new_kind();
  for (const int rows : {4, 8, 16, 32, 64}) {
    if (rows > 4 && rows >= 2 * stencil.height.rows) break;
    config.rows = even_tile(stencil.height.rows, rows, stencil.height.row_period());
    for (config.groups = 1; config.groups <= std::min<int64_t>(stencil.groups, 32); config.groups *= 2) {
      for (int waves = 1; waves <= (stencil.computes_filter ? 4 : 1); waves *= 4) {
        if (stencil.computes_filter) share_out(config, waves, conv, stencil, device);
        const Tile tile(stencil, config);
        if (tile.obstacle(stencil, device)) continue;
        const Work work = work_of(tile, conv, stencil, device);
        if (work.footprint.group_size > 2 * kMostItems) continue;
        list.offer(kind, config, stencil_seconds(work, conv, config.splits, device));
      }
    }
  }
}

}  // namespace

Estimate tile_estimate(const Tile& tile, const Conv& conv, const DeviceInfo& device) {
  return stencil_estimate(work_of(tile, conv, stencil_of(conv), device), conv, device);
}

std::vector<Candidate> tile_candidates(const Conv& conv, const DeviceInfo& device) {
  const Stencil stencil = stencil_of(conv);
  Shortlist list(Shortlist::Ties::by_text);
  const CorrelationAxis& width = stencil.width;
  for (const int block_results : {1, 2, 3, 4, 8}) {
    if (stencil.group_results % block_results != 0) continue;
    for (const int columns : {4, 8, 16, 32, 64}) {
      const bool whole_rows = columns >= width.rows && !stencil.dynamic;
      const int tile_w =
          whole_rows ? static_cast<int>(width.rows) : even_tile(width.rows, columns, 2 * width.row_period());
      offer_shapes({.tile_w = tile_w, .block_results = block_results}, conv, stencil, device, list);
      if (whole_rows) break;
    }
  }
  return list.fastest(kCandidates);
}

}  // namespace clconv::core
