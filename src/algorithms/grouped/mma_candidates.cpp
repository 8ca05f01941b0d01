#include <algorithm>
#include <cmath>
#include <numeric>

#include "algorithms/grouped/mma.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

constexpr size_t kCandidates = 6;
constexpr int64_t kMostColumns = 64;
constexpr double kChunkBytes = 16;

constexpr double kWarpsIssued = 4;  // in a clock
constexpr double kMatrixLoadClocks = 4, kProductClocks = 3;
constexpr double kFilterTurnClocks = 10;                            // besides those
constexpr double kLoadInstructions = 3;                             // with the product that follows
constexpr double kNarrowLoadInstructions = 13;                      // in groups of 4 channels
constexpr double kStoreInstructions = 110, kStoreLocalClocks = 20;  // for a phase of a turn
constexpr double kTurnWaitClocks = 200;
constexpr double kChunksStagedPerClock = 6, kChunksFetchedPerClock = 2;
constexpr double kWarpStagingClocks = 25;
constexpr double kFetchLatencies = 1.5;
constexpr double kWeightsPerClock = 8;
constexpr double kHaloMissShare = 0.7;  // of the bytes that tiles share, which miss the first-level cache
constexpr double kEmulationSlowdown = 1000;

/// The clocks for which a warp's turn, with 16 cells or in bwd-weights 32, holds the busiest pipe.
double turn_clocks(const Stencil& stencil) {
  const double taps = product(stencil.taps()),
               phases = product(stencil.height.row_period(), stencil.width.row_period());
  const double conflicts = product(std::gcd(stencil.width.advance(stencil.width.row_period()), 8));
  if (stencil.computes_filter) {
    const double blocks = std::ceil(ratio(stencil.group_results, 16));
    return std::max((taps * conflicts + 2 * blocks) * kMatrixLoadClocks, taps * blocks * kProductClocks) +
           kFilterTurnClocks;
  }
  const bool is_wide = stencil.group_sources % 16 == 0 && stencil.group_results % 16 == 0;
  const double loads = taps * std::ceil(ratio(stencil.group_sources, is_wide ? 16 : 8));
  const double instructions =
      loads * (stencil.group_sources == 4 ? kNarrowLoadInstructions : kLoadInstructions) + kStoreInstructions * phases;
  return std::max(loads * conflicts * kMatrixLoadClocks + kStoreLocalClocks * phases, instructions / kWarpsIssued);
}

Work work_of(const Mma& mma, const Conv& conv, const Stencil& stencil) {
  const bool to_filter = stencil.computes_filter;
  const Footprint footprint = mma.footprint(stencil);
  const double warps = footprint.group_size / 32.0;
  const double cells =
      product(mma.images, mma.rows / stencil.height.row_period(), mma.columns / stencil.width.row_period());
  const double turns = std::ceil(cells / (to_filter ? 32 : 16 * mma.cell_warps));
  const double source_chunks = product(mma.images, mma.source.rows, mma.source.columns, mma.source.chunks);
  const double result_chunks = product(mma.images, mma.rows, mma.columns, mma.result.chunks);
  const double staging_clocks =
      (source_chunks + (to_filter ? result_chunks : 0)) / kChunksStagedPerClock + kWarpStagingClocks * warps;
  const double weights =
      product(mma.groups, stencil.group_results, stencil.group_sources, stencil.taps(), mma.cell_warps);

  const double tiles = std::ceil(ratio(mma.tiles, mma.splits)), groups = product(mma.work_groups(stencil));
  const double tile_clocks = turns * warps * turn_clocks(stencil) + staging_clocks;
  const double fetch_clocks = kFetchLatencies * kLoadLatencyClocks + source_chunks / kChunksFetchedPerClock;
  const double later_fetch_clocks = mma.stages == 1 ? fetch_clocks : std::max(fetch_clocks - tile_clocks, 0.0);
  const double operand_bytes = bytes_of(stencil.source.type);
  const double halo_bytes = product(mma.group_blocks, mma.tiles, kChunkBytes) * source_chunks -
                            product(stencil.source.elements(), operand_bytes);
  return {.groups = groups,
          .footprint = footprint,
          .busy_clocks = tiles * tile_clocks + weights / kWeightsPerClock,
          .waiting_clocks = fetch_clocks + (tiles - 1) * later_fetch_clocks + tiles * turns * kTurnWaitClocks,
          .cache_bytes = tensor_bytes(conv) + kHaloMissShare * std::max(halo_bytes, 0.0) +
                         groups * weights * (to_filter ? kWordBytes : operand_bytes),
          .memory_bytes = tensor_bytes(conv)};
}

/// A tile of about `pixels` results: whole rows if they are not too long, and whole images if they are small.
MmaConfig tile_of(int groups, int64_t pixels, const Stencil& stencil) {
  const CorrelationAxis &height = stencil.height, &width = stencil.width;
  MmaConfig config{.groups = groups};
  config.columns =
      even_tile(width.rows, height.rows == 1 ? pixels : std::min(pixels / 4, kMostColumns), width.row_period());
  config.rows = even_tile(height.rows, std::max<int64_t>(pixels / config.columns, 1), height.row_period());
  config.images = even_tile(std::max<int64_t>(stencil.batch, 1),
                            std::max<int64_t>(pixels / (int64_t{config.rows} * config.columns), 1));
  return config;
}

/// Offers the ways to share out the tile of `config`, as one kind.
void offer_shapes(MmaConfig config, const Conv& conv, const Stencil& stencil, const DeviceInfo& device,
                  Shortlist& list) {
  const Shortlist::Kind kind = list.new_kind();
  for (config.stages = 1; config.stages <= 2; ++config.stages) {
    for (config.cell_warps = 1; config.cell_warps <= 4; config.cell_warps *= 2) {
      const Mma alone(stencil, config);
      if (alone.obstacle(stencil, device)) continue;
      const int64_t resident = int64_t{resident_groups(alone.footprint(stencil), device)} * device.compute_units;
      const int64_t wanted = std::max<int64_t>(conv.work_groups.value_or(resident) / alone.group_blocks, 1);
      config.splits =
          stencil.computes_filter ? even_splits(alone.tiles, wanted, conv) : even_shares(alone.tiles, wanted, conv);
      const double seconds = stencil_seconds(work_of(Mma(stencil, config), conv, stencil), conv,
                                             stencil.computes_filter ? config.splits : 1, device);
      list.offer(kind, config, device.can_use(Path::nvidia_mma) ? seconds : seconds * kEmulationSlowdown);
    }
  }
}

}  // namespace

std::vector<Candidate> mma_candidates(const Conv& conv, const DeviceInfo& device) {
  const Stencil stencil = stencil_of(conv);
  Shortlist list(Shortlist::Ties::by_text);
  if (mma_obstacle(stencil, device)) return {};
  const int64_t warp_groups = 16 / std::gcd<int64_t>(16, stencil.group_results);
  for (const int channels : {32, 64, 128}) {
    const int groups = even_tile(stencil.groups, std::max<int64_t>(channels / stencil.group_results, 1), warp_groups);
    for (const int pixels : {64, 128, 256, 448}) {
      offer_shapes(tile_of(groups, pixels, stencil), conv, stencil, device, list);
    }
  }
  return list.fastest(device.can_use(Path::nvidia_mma) ? kCandidates : 1);
}

}  // namespace clconv::core
