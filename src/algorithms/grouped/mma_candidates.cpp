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
constexpr double kHaloMissShare = 0.7;       // of the bytes that tiles share, which miss the first-level cache
constexpr double kWaveLoadInstructions = 2;  // for each 4 words, on AMD and Intel
constexpr double kEmulationSlowdown = 1000;

/// The clocks for which a warp's turn, with 16 cells or in bwd-weights 32, holds the busiest pipe.
double warp_turn_clocks(const Mma& mma) {
  const Stencil& stencil = mma.stencil;
  const MatrixInstruction& shape = mma.cores.instruction();
  const auto clocks_of = [&](double fmas) { return mma.cores.clocks(fmas / product(shape.m, shape.n, shape.k)); };
  const double taps = product(stencil.taps()),
               phases = product(stencil.height.row_period(), stencil.width.row_period());
  const double conflicts = product(std::gcd(stencil.width.advance(stencil.width.row_period()), 8));
  if (stencil.computes_filter) {
    const double blocks = std::ceil(ratio(stencil.group_results, 16));
    const double block_clocks = std::max(kProductClocks, clocks_of(16 * 8 * 32));
    return std::max((taps * conflicts + 2 * blocks) * kMatrixLoadClocks, taps * blocks * block_clocks) +
           kFilterTurnClocks;
  }
  const bool is_wide = stencil.group_sources % 16 == 0 && stencil.group_results % 16 == 0;
  const double loads = taps * std::ceil(ratio(stencil.group_sources, is_wide ? 16 : 8));
  const double instructions =
      loads * (stencil.group_sources == 4 ? kNarrowLoadInstructions : kLoadInstructions) + kStoreInstructions * phases;
  const double load_terms = is_wide || stencil.group_sources == 4 ? 16 : 8;  // groups of 4 multiply twice
  return std::max({loads * conflicts * kMatrixLoadClocks + kStoreLocalClocks * phases, instructions / kWarpsIssued,
                   clocks_of(loads * 16 * 16 * load_terms)});
}

/// The same on AMD and Intel, where a turn is the cells of one instruction.
double wave_turn_clocks(const Mma& mma) {
  const Stencil& stencil = mma.stencil;
  const MatrixCores& cores = mma.cores;
  double products = product(mma.steps(), set_groups(stencil, cores)), words = products * cores.b_words();
  double instructions = product(kStoreInstructions, stencil.height.row_period(), stencil.width.row_period());
  if (stencil.computes_filter) {
    products = ratio(stencil.taps(), mma.cell_warps);
    words = products * (cores.b_words() + ratio(cores.a_words(), stencil.width.terms));
    instructions = kFilterTurnClocks;
  }
  instructions += products + kWaveLoadInstructions * words / 4;
  return longest_of({cores.clocks(products), words * cores.wave() * kWordBytes / kLocalBytesPerClock,
                     instructions * cores.wave() / cores.device().unit_fmas});
}

/// What a padding mode and a prologue add to the staging of a chunk.
double amending_instructions(const Stencil& stencil) {
  constexpr double kRepeatInstructions = 6, kChunkElements = 8;
  return (stencil.repeats ? kRepeatInstructions : 0) + kChunkElements * stencil.change_instructions;
}

/// The cells that a work-group's waves take in one turn.
int turn_cells(const Mma& mma) {
  if (mma.stencil.computes_filter) return mma.cores.is_nvidia() ? 32 : mma.cores.instruction().k;
  return mma.cell_warps * (mma.cores.is_nvidia() ? 16 : mma.cores.instruction().n);
}

Work work_of(const Mma& mma, const Conv& conv) {
  const Stencil& stencil = mma.stencil;
  const bool to_filter = stencil.computes_filter;
  const Footprint footprint = mma.footprint();
  const double warps = ratio(footprint.group_size, mma.cores.wave());
  const double cells =
      product(mma.images, mma.rows / stencil.height.row_period(), mma.columns / stencil.width.row_period());
  const double turns = std::ceil(cells / turn_cells(mma));
  const double source_chunks = product(mma.images, mma.source.rows, mma.source.columns, mma.source.chunks);
  const double result_chunks = product(mma.images, mma.rows, mma.columns, mma.result.chunks);
  const double staging_clocks = (source_chunks + (to_filter ? result_chunks : 0)) / kChunksStagedPerClock +
                                kWarpStagingClocks * footprint.group_size / 32 +
                                source_chunks * amending_instructions(stencil) / mma.cores.device().unit_fmas;
  const double weights =
      product(mma.groups, stencil.group_results, stencil.group_sources, stencil.taps(), to_filter ? 1 : mma.cell_warps);

  const double tiles = std::ceil(ratio(mma.tiles, mma.splits)), groups = product(mma.work_groups());
  const double turn_clocks = mma.cores.is_nvidia() ? warp_turn_clocks(mma) : wave_turn_clocks(mma);
  const double tile_clocks = turns * warps * turn_clocks + staging_clocks;
  const double fetch_clocks = kFetchLatencies * kLoadLatencyClocks + source_chunks / kChunksFetchedPerClock;
  const bool runs_ahead = mma.stages > 1 || mma.cores.holds_copies();
  const double later_fetch_clocks = runs_ahead ? std::max(fetch_clocks - tile_clocks, 0.0) : fetch_clocks;
  const double operand_bytes = bytes_of(stencil.source.type);
  const double halo_bytes = product(mma.group_blocks, mma.tiles, kChunkBytes) * source_chunks -
                            product(stencil.source.elements(), operand_bytes);
  const double line_waste =
      mma.cores.is_nvidia() ? 1
                            : std::max(line_bytes(mma.cores.device()) / product(mma.source.chunks, kChunkBytes), 1.0);
  return {.groups = groups,
          .footprint = footprint,
          .busy_clocks = tiles * tile_clocks + weights / kWeightsPerClock,
          .waiting_clocks = fetch_clocks + (tiles - 1) * later_fetch_clocks + tiles * turns * kTurnWaitClocks,
          .cache_bytes = line_waste * (tensor_bytes(conv) + kHaloMissShare * std::max(halo_bytes, 0.0)) +
                         groups * weights * (to_filter ? kWordBytes : operand_bytes),
          .memory_bytes = tensor_bytes(conv)};
}

/// A tile of about `pixels` results: whole rows if they are not too long, and whole images if they are small.
MmaConfig tile_of(int groups, int64_t pixels, const Stencil& stencil, const MatrixCores& cores) {
  const CorrelationAxis &height = stencil.height, &width = stencil.width;
  const bool is_bundled = stencil.computes_filter && !cores.is_nvidia();
  if (is_bundled) pixels /= kStepImages;
  MmaConfig config{.unit = cores.name(), .groups = groups};
  config.columns = even_tile(width.rows, height.rows == 1 ? pixels : std::min(pixels / 4, kMostColumns),
                             is_bundled ? kStepPixels : width.row_period());
  config.rows = even_tile(height.rows, std::max<int64_t>(pixels / config.columns, 1), height.row_period());
  config.images = is_bundled ? kStepImages
                             : even_tile(std::max<int64_t>(stencil.batch, 1),
                                         std::max<int64_t>(pixels / (int64_t{config.rows} * config.columns), 1));
  return config;
}

/// Offers the ways to share out the tile of `config`, as one kind.
void offer_shapes(MmaConfig config, const Conv& conv, const Stencil& stencil, const MatrixCores& cores,
                  Shortlist& list) {
  const DeviceInfo& device = cores.device();
  const Shortlist::Kind kind = list.new_kind();
  for (config.stages = 1; config.stages <= 2; ++config.stages) {
    for (const int waves :
         {1, 2, 4, stencil.computes_filter ? static_cast<int>(std::min<int64_t>(stencil.height.terms, 32)) : 1}) {
      config.cell_warps = waves;
      const Mma alone(stencil, cores, config);
      if (alone.obstacle() || (cores.holds_copies() && spills(alone.footprint(), device))) continue;
      const int64_t resident = int64_t{resident_groups(alone.footprint(), device)} * device.compute_units;
      const int64_t wanted = std::max<int64_t>(conv.work_groups.value_or(resident) / alone.group_blocks, 1);
      config.splits =
          stencil.computes_filter ? even_splits(alone.tiles, wanted, conv) : even_shares(alone.tiles, wanted, conv);
      const double seconds = stencil_seconds(work_of(Mma(stencil, cores, config), conv), conv,
                                             stencil.computes_filter ? config.splits : 1, device);
      list.offer(kind, config, cores.is_emulated() ? seconds * kEmulationSlowdown : seconds);
    }
  }
}

std::vector<Candidate> candidates_on(const MatrixCores& cores, const Conv& conv, const Stencil& stencil) {
  Shortlist list(Shortlist::Ties::by_text);
  // A tile that waits in registers may have to be smaller.
  for (int channels = cores.holds_copies() ? 16 : 32; channels <= 128; channels *= 2) {
    const int groups =
        even_tile(stencil.groups, std::max<int64_t>(channels / stencil.group_results, 1), set_groups(stencil, cores));
    for (const int pixels : {32, 64, 128, 256, 448}) {
      if (pixels < 64 && !cores.holds_copies()) continue;
      offer_shapes(tile_of(groups, pixels, stencil, cores), conv, stencil, cores, list);
    }
  }
  return list.fastest(cores.is_emulated() ? 1 : kCandidates);
}

}  // namespace

Estimate mma_estimate(const Mma& mma, const Conv& conv) {
  return stencil_estimate(work_of(mma, conv), conv, mma.cores.device());
}

std::vector<Candidate> mma_candidates(const Conv& conv, const DeviceInfo& device) {
  const Stencil stencil = stencil_of(conv);
  std::vector<Candidate> found;
  unless_refused([&] {
    found = search_all_cores(
        device, [&](std::string_view name) { return candidates_on(cores_for(stencil, name, device), conv, stencil); });
  });
  return found;
}

}  // namespace clconv::core
