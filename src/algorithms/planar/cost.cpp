#include "algorithms/planar/cost.hpp"

#include <algorithm>
#include <cmath>

#include "algorithms/common/cost_model.hpp"

namespace clconv::core::planar {
namespace {

// Instructions of a work-item.
constexpr double kStartInstructions = 200, kPhaseInstructions = 6;  // the latter for each term that is tried
constexpr double kPartInstructions = 80, kBlockInstructions = 25;
constexpr double kStagingInstructions = 60, kStagedAxisInstructions = 25;  // for a vector, and for each further axis
constexpr double kResultInstructions = 30, kSliceInstructions = 2, kAsideInstructions = 7;

constexpr double kStagingLatencyClocks = 1.5 * kLoadLatencyClocks;  // most elements come from memory
constexpr double kVectorsInFlight = 4;                              // as stage.cl unrolls them
constexpr double kDependentClocks = 2;  // that an instruction outside the blocks waits for the one before
constexpr double kOtherCode = 1000, kFetchClocks = 1;  // instructions, and the wait for each when it first runs

constexpr double kProductCost = 1.12;    // registers' banks and the instruction cache hold up a long run of products
constexpr double kSharedReadCost = 0.5;  // of a read whose lanes share their vectors
constexpr double kLineBytes = 128, kLineClocks = 2.5;  // of the first-level cache, and for each that a wave touches

double lanes_per_clock(const DeviceInfo& device) { return device.unit_fmas / device.vector_floats; }

/// The bytes that move for each element of an image that a work-group touches, in pieces of `granule`, where it takes
/// every `step`-th along the width, in `planes` planes.
double bytes_per_element(const Tensor& tensor, int64_t step, int planes, double granule) {
  const double bytes = bytes_of(tensor.type);
  const double spacing = bytes * product(step, std::max<int64_t>(tensor.dims[kWidth].stride, 1));
  return std::max(bytes, std::min(spacing, granule) / planes);
}

/// How many times as long as the least a wave takes to read a vector each, where `place_of` gives their places.
/// Eight lanes read at once, and those at different places in one bank take turns.
template <typename Place>
double bank_turns(int items, const Place& place_of) {
  constexpr int kBanks = 8, kSampledItems = 32;
  int turns = 0, reads = 0;
  for (int first = 0; first < std::min(items, kSampledItems); first += kBanks, ++reads) {
    std::array<int, kBanks> places{}, takers{};
    for (int lane = 0; lane < std::min(kBanks, items - first); ++lane) {
      places.at(lane) = place_of(first + lane);
      if (std::count(places.begin(), places.begin() + lane, places.at(lane)) == 0)
        ++takers.at(places.at(lane) % kBanks);
    }
    turns += std::ranges::max(takers);
  }
  return ratio(turns, reads);
}

/// Of the first blocks that the work-items take, as planar.cl and multiply.cl place them.
Conflicts conflicts_of(const Config& config) {
  const int across = config.tile[2] / config.patch[2], down = config.tile[1] / config.patch[1];
  const int blocks_w = config.part[2] / config.block[2], blocks_h = config.part[1] / config.block[1];
  const int line = config.window_vectors(), layer = config.window_pitch(), plane = config.plane_pitch();
  const auto block_place = [&](int item, int line_pitch, int depth_pitch) {
    const int block = item / config.planes / config.patches();
    return item % config.planes * plane + block % blocks_w * config.block[2] / kVector +
           block / blocks_w % blocks_h * config.block[1] * line_pitch + block / (blocks_w * blocks_h) * depth_pitch;
  };
  const auto window_place = [&](int item) {
    const int patch = item / config.planes % config.patches();
    return block_place(item, line, layer) + patch % across * config.patch[2] / kVector +
           patch / across % down * config.patch[1] * line + patch / (across * down) * layer;
  };
  const int factor_line = static_cast<int>(ceil_div(config.part[2], kVector)), items = config.planes * config.lanes();
  const auto factor_place = [&](int item) { return block_place(item, factor_line, config.part[1] * factor_line); };
  return {bank_turns(items, window_place), bank_turns(items, factor_place)};
}

/// For which a compute unit is busy while one work-item multiplies so many terms in one go.
double block_clocks(const Config& config, int terms_h, int terms_w, Conflicts conflicts, const DeviceInfo& device) {
  const auto& [patch_d, patch_h, patch_w] = config.patch;
  const double window_reads = product(patch_h + terms_h - 1, ceil_div(patch_w + terms_w - 1, kVector));
  const double factor_reads = product(terms_h, ceil_div(terms_w, kVector));
  const double instructions =
      kProductCost * product(patch_h, patch_w, terms_h, terms_w) + window_reads + factor_reads + kBlockInstructions;
  const double local_reads = window_reads * conflicts.window + kSharedReadCost * factor_reads * conflicts.factor;
  return longest_of(
      {instructions / lanes_per_clock(device), device.is_cpu ? 0 : local_reads * kVectorBytes / kLocalBytesPerClock});
}

/// For one work-item's share of a mean part.
double part_clocks(const Job& job, const Layout& layout, const DeviceInfo& device) {
  const double parts = std::max(product(layout.parts[0], layout.parts[1], layout.parts[2]), 1.0);
  const int slices = layout.config.slices;
  const Blocks blocks = blocks_of(job, layout.config, conflicts_of(layout.config), device);
  if (slices == 1) return blocks.clocks() / parts;

  // The slices of a wave wait for each other's kind of block.
  const double turns = std::ceil((blocks.whole + blocks.ragged) / parts / slices);
  return std::min(turns, blocks.whole / parts) * blocks.whole_clocks +
         std::min(turns, blocks.ragged / parts) * blocks.ragged_clocks;
}

/// Of one part.
struct Staging {
  double window_vectors = 0, factor_vectors = 0;  // of a plane
  double turns = 0, batches = 0;                  // of a work-item; the loads of a batch overlap
};

Staging staging_of(const Config& config) {
  const Box &tile = config.tile, &part = config.part;
  Staging staging{product(tile[0] + part[0] - 1, tile[1] + part[1] - 1, config.window_vectors()),
                  product(part[0], part[1], ceil_div(part[2], kVector))};
  for (const double vectors : {staging.window_vectors, staging.factor_vectors}) {
    const double turns = std::ceil(vectors / config.lanes());
    staging.turns += turns;
    staging.batches += std::ceil(turns / kVectorsInFlight);
  }
  return staging;
}

double tile_rows(const Config& config) { return product(config.tile[0], config.tile[1], config.tile[2]); }

/// Of a work-item, outside its blocks.
double other_instructions(const Job& job, const Layout& layout, const Staging& staging) {
  const Config& config = layout.config;
  double of_part =
      kPartInstructions + staging.turns * (kStagingInstructions + kStagedAxisInstructions * (job.sum.rank - 1));
  if (layout.longest_blocks > 0) {
    of_part += ratio(config.blocks(), config.slices * layout.longest_blocks) *
               product(kAsideInstructions, config.patch[1], config.patch[2]);
  }
  double instructions =
      kStartInstructions + product(layout.split_parts(), of_part) +
      std::ceil(tile_rows(config) / config.lanes()) * (kResultInstructions + kSliceInstructions * config.slices);
  for (const CorrelationAxis& axis : job.sum.axes) instructions += kPhaseInstructions * product(axis.term_period() - 1);
  return instructions;
}

/// Planes are neighbours in the operands unless the pixels of a line are.
int neighbouring_planes(const Job& job, const Config& config) {
  return job.sum.source.dims[kWidth].stride > 1 ? config.planes : 1;
}

/// Between a work-group and memory in pieces of `granule`, where one read of its lanes takes every `spacing`-th slot.
double moved_bytes(const Job& job, const Layout& layout, const Staging& staging, double granule, int64_t spacing) {
  const Config& config = layout.config;
  const int neighbours = neighbouring_planes(job, config);
  const double source = bytes_per_element(job.sum.source, spacing * job.axes[2].slot_step, neighbours, granule);
  const double factor = bytes_per_element(job.sum.factor, spacing * job.axes[2].term_classes, neighbours, granule);
  const double result = bytes_per_element(job.sum.result, job.sum.axes[2].row_period(), config.planes, granule);
  const double staged = kVector * (staging.window_vectors * source + staging.factor_vectors * factor);
  return config.planes * (product(layout.split_parts(), staged) + tile_rows(config) * result);
}

/// By all reads and writes of a work-group. Each read has a line for each plane, unless they lie together.
double touched_lines(const Job& job, const Layout& layout, const Staging& staging, double waves) {
  const Config& config = layout.config;
  const bool lie_apart = neighbouring_planes(job, config) < config.planes && job.sum.axes[2].row_period() == 1;
  return std::max(moved_bytes(job, layout, staging, kLineBytes, kVector) / kLineBytes,
                  lie_apart ? product(waves, config.planes, layout.split_parts(), kVector, staging.turns) : 0);
}

}  // namespace

Blocks blocks_of(const Job& job, const Config& config, Conflicts conflicts, const DeviceInfo& device) {
  const auto& [depth, height, width] = job.axes;
  const auto& [block_d, block_h, block_w] = config.block;
  const auto whole_blocks = [](const PlaneAxis& axis, int block) {
    const int64_t fewest = axis.terms - 1;
    return product(fewest / block) + (axis.terms % block == 0 ? axis.mean_terms - product(fewest) : 0);
  };
  const double whole = whole_blocks(height, block_h) * whole_blocks(width, block_w);
  const double ragged = product(ceil_div(height.terms, block_h), ceil_div(width.terms, block_w)) - whole;
  const double vectors = height.mean_terms * product(ceil_div(width.terms, kVector));
  const double ragged_vectors = std::max(vectors - whole * block_h * product(ceil_div(block_w, kVector)), 0.0);
  return {depth.mean_terms * whole, depth.mean_terms * ragged,
          block_clocks(config, block_h, block_w, conflicts, device),
          ragged > 0 ? ragged_vectors / ragged * block_clocks(config, 1, kVector, conflicts, device) : 0};
}

Estimate estimate_of(const Job& job, const Layout& layout, const DeviceInfo& device) {
  const Config& config = layout.config;
  const Staging staging = staging_of(config);
  const double parts = product(layout.split_parts()), instructions = other_instructions(job, layout, staging);
  const double items = product(round_up(layout.footprint.group_size, device.is_cpu ? 1 : device.wave_size));
  const double line_clocks =
      device.is_cpu ? 0 : kLineClocks * touched_lines(job, layout, staging, items / device.wave_size);
  const double waiting_clocks = (parts * staging.batches + 1) * kStagingLatencyClocks + instructions * kDependentClocks;
  const Work work{.groups = product(layout.groups),
                  .footprint = layout.footprint,
                  .busy_clocks = items * parts * part_clocks(job, layout, device) +
                                 longest_of({items * instructions / lanes_per_clock(device), line_clocks}),
                  .waiting_clocks = device.is_cpu ? 0 : waiting_clocks,
                  .cache_bytes = product(layout.groups, moved_bytes(job, layout, staging, kSectorBytes, 1)),
                  .memory_bytes = tensor_bytes(job.conv)};
  const double code = product(config.patch[1], config.patch[2], config.block[1], config.block[2]) + kOtherCode;
  return core::estimate_of(work, device) + arithmetic_time(code * kFetchClocks / device.clock_hz);
}

}  // namespace clconv::core::planar
