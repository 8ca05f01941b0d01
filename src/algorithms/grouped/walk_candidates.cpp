#include <algorithm>
#include <cmath>

#include "algorithms/common/instructions.hpp"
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
constexpr double kAddressInstructions = 2;  // more for each, across images, where the columns' stride is no constant
constexpr double kWordInstructions = 8, kGatheredWordInstructions = 45;  // to stage four weights for dot products
constexpr double kStartLatencies = 2;
constexpr double kLeastStepLatencies = 0.1;  // that no arithmetic hides

/// The cache lines that a wave touches with one access of `bytes` a work-item, when the next strip is `apart` bytes on.
double lines_touched(const Walk& walk, const Stencil& stencil, double bytes, double apart, const DeviceInfo& device) {
  const bool has_runs = walk.channel_lanes > 1 || walk.across_images;
  const int64_t neighbours = walk.across_images ? std::max<int64_t>(stencil.batch / walk.images, 1)
                             : has_runs         ? walk.channel_lanes
                                                : walk.strips;
  const int planes = walk.across_images ? walk.channel_lanes : 1;
  const double run_items = std::min(product(neighbours), std::ceil(ratio(device.wave_size, planes)));
  const double run_bytes = run_items * (has_runs ? bytes : std::min(apart, kLineBytes));
  return device.wave_size / run_items * (1 + std::max(run_bytes - kSectorBytes, 0.0) / kLineBytes);
}

/// The issue slots that a step spends on products, and on the way from the source's elements to their terms.
double term_instructions(const Walk& walk, const Stencil& stencil, const DeviceInfo& device) {
  const double products = product(walk.tile_h, walk.tile_w, walk.pixel_sums) * (walk.weights / walk.channels) /
                          product(walk.height.divisor, walk.width.divisor);
  const double sources = product(walk.layers, walk.lines, walk.unpacked_columns(), walk.pixel_terms);
  if (walk.dots) return products * dot_product_of(device).issue_slots + (stencil.source_has_zero ? sources : 0);
  return products + (stencil.has_bytes ? kFromByteInstructions : 1 + stencil.change_instructions) * sources;
}

/// Those between a sum and an element of the result, or in bwd-weights between an element of dy and its term.
double result_instructions(const Stencil& stencil) {
  if (!stencil.has_bytes) return bytes_of(stencil.source.type) < 4 ? 2 : 1;
  if (stencil.computes_filter) return kFromByteInstructions;
  return 2 + (is_byte(stencil.result.type) ? kToByteInstructions : 0);
}

/// What a work-item does before a walk.
double start_instructions(const Walk& walk, const Stencil& stencil) {
  const double word = !walk.dots ? 0 : stencil.has_filter_of_words() ? kWordInstructions : kGatheredWordInstructions;
  return kStartInstructions + (kWeightInstructions + word / walk.spot_lanes) * walk.weights;
}

Work work_of(const Walk& walk, const Conv& conv, const Stencil& stencil, const DeviceInfo& device) {
  const double bytes = bytes_of(stencil.has_bytes ? stencil.result.type : stencil.source.type);
  const double results = product(walk.tile_h, walk.tile_w, walk.pixel_results);
  const double loads = product(walk.layers, walk.lines, walk.packs), accesses = results / walk.result_vector;
  const double moves = stencil.computes_filter ? product(walk.window, walk.tile_w, walk.pixel_results) : 0;
  const double instructions = kStepInstructions + term_instructions(walk, stencil, device) + kLoadInstructions * loads +
                              moves + result_instructions(stencil) * results + kResultAccessInstructions * accesses +
                              (walk.across_images ? kAddressInstructions * (loads + accesses) : 0);
  const double strip_bytes = product(walk.tile_w, stencil.result.dims[kWidth].stride, bytes);
  const double cache_clocks =
      (loads + accesses) * lines_touched(walk, stencil, bytes * walk.result_vector, strip_bytes, device);

  const double band = std::min(product(walk.band_rows), std::ceil(ratio(walk.height.rows, walk.spacing_h)));
  const double top_share = std::min(ratio(walk.spacing_h, walk.bands), 1.0);  // of the bands, which need no warm-up
  const double warm_up = product(walk.warm_up_rows) * (1 - top_share);
  const double steps = std::ceil((band + warm_up) / walk.tile_h);
  const double walks = stencil.computes_filter ? std::ceil(ratio(walk.spots, walk.splits * walk.spot_lanes)) : 1;
  const double waves = std::ceil(ratio(walk.group_size(), device.wave_size));
  const double issue_clocks = device.wave_size / device.unit_fmas;
  const double walk_clocks =
      start_instructions(walk, stencil) * issue_clocks + steps * std::max(instructions * issue_clocks, cache_clocks);

  const double readers =
      conv.group_c() > 1 ? std::ceil(ratio(stencil.group_results, walk.channel_lanes * walk.channels)) : 1;
  const double halo = (band + warm_up) / band * product(stencil.depth.terms) * readers;
  const double source_bytes = product(stencil.source.elements(), bytes_of(stencil.source.type));
  const bool across_channels = walk.channel_lanes > 1 && !walk.across_images;
  const double run_bytes = across_channels ? product(walk.channel_lanes, walk.channels, bytes) : kSectorBytes;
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

Estimate estimate_of(const Walk& walk, const Conv& conv, const Stencil& stencil, const DeviceInfo& device) {
  const Work work = work_of(walk, conv, stencil, device);
  return walk.across_images ? across_images_estimate(work, device) : stencil_estimate(work, conv, device);
}

int channel_lanes_for(const WalkConfig& config, const Stencil& stencil) {
  constexpr int64_t kMostChannelLanes = 48, kMostPlanes = 4;
  if (config.across_images) return even_tile(stencil.group_results, kMostPlanes);  // which share their sources
  if (!is_channels_last(stencil.result)) return 1;
  const int64_t vectors = ceil_div(stencil.result_channels(), config.channels);
  const int64_t sector_lanes = std::max(32 / (config.channels * bytes_of(stencil.result.type)), 1);
  return even_tile(vectors, kMostChannelLanes, std::min(sector_lanes, vectors));
}

/// Offers the ways to share out walks with the tile of `config`, as one kind.
void offer_shapes(WalkConfig config, const Conv& conv, const Stencil& stencil, const DeviceInfo& device,
                  Shortlist& list) {
  const int64_t rows = ceil_div(stencil.height.rows, Walk(stencil, config).spacing_h);
  const int64_t splits = stencil.computes_filter ? most_splits(conv, conv.w) : 1;
  config.channel_lanes = channel_lanes_for(config, stencil);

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
        list.offer(
            kind, config,
            estimate_of(walk, conv, stencil, device).seconds + split_sum_seconds(conv.result(), config.splits, device));
      }
    }
  }
}

/// Offers each tile for what a work-item of `config` has of a pixel.
void offer_tiles(WalkConfig config, const Conv& conv, const Stencil& stencil, const DeviceInfo& device,
                 Shortlist& list) {
  for (const int rows : {1, 2, 4}) {
    for (const int columns : {2, 4, 7, 8, 14}) {
      config.tile_h = rows * static_cast<int>(stencil.height.row_period());
      config.tile_w = static_cast<int>(round_up(columns, stencil.width.row_period()));
      if (rows == 1 || config.tile_h <= stencil.height.rows) offer_shapes(config, conv, stencil, device, list);
    }
  }
}

}  // namespace

Estimate walk_estimate(const Walk& walk, const Conv& conv, const DeviceInfo& device) {
  return estimate_of(walk, conv, stencil_of(conv), device);
}

std::vector<Candidate> walk_candidates(const Conv& conv, const DeviceInfo& device) {
  const Stencil stencil = stencil_of(conv);
  Shortlist list(Shortlist::Ties::by_text);
  const auto offer = [&](const WalkConfig& config) { offer_tiles(config, conv, stencil, device, list); };
  for (const int count : {1, 2, 4, 8}) {
    offer({.channels = count});
    if (is_images_last(stencil.result)) offer({.across_images = true, .images = count});
    if (stencil.has_bytes && stencil.group_sources > 1) offer({.channels = count, .dots = true});
  }
  return list.fastest(kCandidates);
}

}  // namespace clconv::core
