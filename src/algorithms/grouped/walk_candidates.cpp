#include <algorithm>
#include <cmath>

#include "algorithms/common/split_sum.hpp"
#include "algorithms/grouped/walk.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

constexpr size_t kCandidates = 6;
constexpr int kLongestBand = 128;
constexpr double kLineBytes = 128;

// Of a work-item.
constexpr double kStartInstructions = 150, kWeightInstructions = 3;  // before a walk
constexpr double kStepInstructions = 25;                             // besides its arithmetic and accesses
constexpr double kLoadInstructions = 3, kResultAccessInstructions = 5;
constexpr double kStartLatencies = 2;
constexpr double kLeastStepLatencies = 0.1;  // that no arithmetic hides

/// The cache lines that a wave touches with one access of `bytes` a work-item, when the next strip is `apart` bytes on.
double lines_touched(const Walk& walk, double bytes, double apart, const DeviceInfo& device) {
  const bool across_channels = walk.channel_lanes > 1;
  const double run_items =
      std::min<double>(across_channels ? walk.channel_lanes : product(walk.strips), device.wave_size);
  const double run_bytes = run_items * (across_channels ? bytes : std::min(apart, kLineBytes));
  return device.wave_size / run_items * (1 + std::max(run_bytes - kSectorBytes, 0.0) / kLineBytes);
}

Work work_of(const Walk& walk, const Conv& conv, const Stencil& stencil, const DeviceInfo& device) {
  const double bytes = bytes_of(stencil.source.type), conversions = bytes < 4 ? 1 : 0;
  const double results = product(walk.tile_h, walk.tile_w, walk.channels);
  const double weights = product(stencil.group_sources, stencil.taps());
  const double fmas = results * weights / product(walk.height.divisor, walk.width.divisor);
  const double loads = product(walk.layers, walk.lines, walk.packs), accesses = results / walk.result_vector;
  const double sources = product(walk.layers, walk.lines, walk.unpacked_columns(), walk.channels);
  const double moves = stencil.computes_filter ? product(walk.window, walk.tile_w, walk.channels) : 0;
  const double instructions = kStepInstructions + fmas + kLoadInstructions * loads +
                              (1 + stencil.change_instructions) * sources + moves + (1 + conversions) * results +
                              kResultAccessInstructions * accesses;
  const double strip_bytes = product(walk.tile_w, stencil.result.dims[kWidth].stride, bytes);
  const double cache_clocks = (loads + accesses) * lines_touched(walk, bytes * walk.result_vector, strip_bytes, device);

  const double band = std::min(product(walk.band_rows), std::ceil(ratio(walk.height.rows, walk.spacing_h)));
  const double top_share = std::min(ratio(walk.spacing_h, walk.bands), 1.0);  // of the bands, which need no warm-up
  const double warm_up = product(walk.warm_up_rows) * (1 - top_share);
  const double steps = std::ceil((band + warm_up) / walk.tile_h);
  const double walks = stencil.computes_filter ? std::ceil(ratio(walk.spots, walk.splits * walk.spot_lanes)) : 1;
  const double waves = std::ceil(ratio(walk.group_size(), device.wave_size));
  const double issue_clocks = device.wave_size / device.unit_fmas;
  const double walk_clocks = (kStartInstructions + kWeightInstructions * weights * walk.channels) * issue_clocks +
                             steps * std::max(instructions * issue_clocks, cache_clocks);

  const double halo = (band + warm_up) / band * product(walk.layers) / product(stencil.group_sources);
  const double source_bytes = product(stencil.source.elements(), bytes);
  const double run_bytes = walk.channel_lanes > 1 ? product(walk.channel_lanes, walk.channels, bytes) : kSectorBytes;
  const double overfetch = std::ceil(run_bytes / kSectorBytes) * kSectorBytes / run_bytes;
  const double latencies =
      kStartLatencies + walks * (1 + steps * std::max(1 - instructions / kLoadLatencyClocks, kLeastStepLatencies));
  return {.groups = product(walk.work_groups(stencil)),
          .footprint = walk.footprint(stencil),
          .busy_clocks = waves * walks * walk_clocks,
          .waiting_clocks = latencies * kLoadLatencyClocks + walks * steps * instructions,
          .cache_bytes = (tensor_bytes(conv) + source_bytes * (halo - 1)) * overfetch,
          .memory_bytes = tensor_bytes(conv)};
}

/// Offers the ways to share out walks with the tile of `config`, as one kind.
void offer_shapes(WalkConfig config, const Conv& conv, const Stencil& stencil, const DeviceInfo& device,
                  Shortlist& list) {
  const int64_t vectors = ceil_div(stencil.result_channels(), config.channels);
  const int64_t rows = ceil_div(stencil.height.rows, Walk(stencil, config).spacing_h);
  const int64_t splits = stencil.computes_filter ? most_splits(conv, conv.w) : 1;
  const int64_t sector_lanes = std::max(32 / (config.channels * bytes_of(stencil.result.type)), 1);
  config.channel_lanes = is_channels_last(stencil.result) ? even_tile(vectors, 48, std::min(sector_lanes, vectors)) : 1;

  const Shortlist::Kind kind = list.new_kind();
  for (const int group_size : {64, 128, 256}) {
    for (const int bands : {1, 2, 4, 8, 16}) {
      config.band_rows =
          even_tile(rows, std::min<int64_t>(ceil_div(rows, bands), kLongestBand), stencil.height.row_period());
      const int64_t spots = std::max<int64_t>(Walk(stencil, config).spots, 1);
      config.spot_lanes = std::max(std::min(group_size, device.max_group_size) / config.channel_lanes, 1);
      for (int64_t walks = 1; walks <= (stencil.computes_filter ? 16 : 1); walks *= 2) {
        config.splits = static_cast<int>(std::min(ceil_div(spots, config.spot_lanes * walks), splits));
        const Walk walk(stencil, config);
        if (walk.obstacle(stencil, device)) continue;
        list.offer(kind, config, stencil_seconds(work_of(walk, conv, stencil, device), conv, config.splits, device));
      }
    }
  }
}

}  // namespace

Estimate walk_estimate(const Walk& walk, const Conv& conv, const DeviceInfo& device) {
  return stencil_estimate(work_of(walk, conv, stencil_of(conv), device), conv, device);
}

std::vector<Candidate> walk_candidates(const Conv& conv, const DeviceInfo& device) {
  const Stencil stencil = stencil_of(conv);
  Shortlist list(Shortlist::Ties::by_text);
  for (const int channels : {1, 2, 4, 8}) {
    for (const int rows : {1, 2, 4}) {
      for (const int columns : {2, 4, 7, 8, 14}) {
        const int tile_h = rows * static_cast<int>(stencil.height.row_period());
        const int tile_w = static_cast<int>(round_up(columns, stencil.width.row_period()));
        if (rows > 1 && tile_h > stencil.height.rows) continue;
        offer_shapes({channels, tile_h, tile_w}, conv, stencil, device, list);
      }
    }
  }
  return list.fastest(kCandidates);
}

}  // namespace clconv::core
