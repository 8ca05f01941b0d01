// Depthwise layers and the smallest groups in registers alone: each work-item keeps its channels' whole filter and
// walks down a strip of the image. It takes any layout and rank, and filters of up to about 11x11.
#pragma once

#include "algorithms/common/cost_model.hpp"
#include "algorithms/grouped/stencil.hpp"

namespace clconv::core {

struct WalkConfig {
  int channels = 1;            // of a work-item
  int tile_h = 1, tile_w = 1;  // the results of one step
  int band_rows = 1;           // the length of a walk
  int channel_lanes = 1, spot_lanes = 1;
  int splits = 1;
  bool across_images = false;  // neighbouring work-items take neighbouring images, and not strips
  int images = 1;              // of a work-item
  bool dots = false;           // of four bytes, in place of floats
};

void spell(IdCodec& id, WalkConfig& config);

/// A configuration, and all that follows from it for one problem.
struct Walk : WalkConfig {
  Walk(const Stencil& stencil, const WalkConfig& config);

  Obstacle obstacle(const Stencil& stencil, const DeviceInfo& device) const;

  int group_size() const { return channel_lanes * spot_lanes; }
  /// Whether the padding goes into the sums too, so that no step may be left out.
  bool meets_gaps(const Stencil& stencil) const { return stencil.repeats || (dots && stencil.source_has_zero); }
  /// The columns of a line that are converted: its span, less what only aligns it.
  int64_t unpacked_columns() const;

  int64_t work_groups(const Stencil& stencil) const;
  Footprint footprint(const Stencil& stencil) const;

  // The axes as a work-item sees them, whose results and sources are `spacing` apart.
  CorrelationAxis height, width;
  int64_t spacing_h = 1, spacing_w = 1;
  int64_t start_h = 0, start_w = 0;  // the source position from which a step counts its lines and columns
  int64_t earlier_lines = 0;         // that the top rows of a step's window need, and earlier steps have loaded

  int source_vector = 1, result_vector = 1;
  int pack_columns = 1;                                    // that a vector of the source holds
  int64_t layers = 1, lines = 1, packs = 1, span = 1;      // what a step loads
  int pixel_results = 1, pixel_sums = 1, pixel_terms = 1;  // that a work-item has of one pixel
  double weights = 1;                                      // in the registers of a work-item
  int64_t window = 1, warm_up_rows = 0;
  int64_t strips = 1, bands = 1, spots = 0, channel_blocks = 1;
};

Estimate walk_estimate(const Walk& walk, const Conv& conv, const DeviceInfo& device);
std::vector<Candidate> walk_candidates(const Conv& conv, const DeviceInfo& device);
void build_walk(const Conv& conv, const DeviceInfo& device, std::string_view config, Recipe& recipe);

}  // namespace clconv::core
