// How the planar kernel divides a problem; see cl_kernels/planar/plane.cl and layout.cl.
#pragma once

#include <array>

#include "algorithms/common/correlation.hpp"
#include "algorithms/common/footprint.hpp"
#include "algorithms/common/id_codec.hpp"

namespace clconv::core::planar {

inline constexpr int kVector = 4;  // floats that move to and from local memory at once

/// An axis of a plane, along which a row and a term of one class each move the source by one slot.
struct PlaneAxis {
  int64_t rows = 1, terms = 1;  // at most
  int64_t term_classes = 1, slot_step = 1;
  double mean_terms = 1;
  bool has_equal_classes = true;  // of terms, at any size of the image
};

struct Job {
  Conv conv;
  Correlation sum;  // with phases for planes, and terms that move the source forwards
  std::array<PlaneAxis, 3> axes;

  int64_t planes() const { return sum.phases() * sum.groups * sum.columns() * sum.row_channels(); }

  /// The tensor with pixels whose neighbours the planes of a work-group should be.
  const Tensor& image() const { return conv.pass == Pass::fwd ? conv.y : conv.x; }
};

Job job_of(const Conv& conv);

/// Depth, height and width.
using Box = std::array<int, 3>;

struct Config {
  Box tile = {1, 1, 1}, patch = {1, 1, 1};  // rows of a work-group, and of a work-item
  Box part = {1, 1, 1}, block = {1, 1, 1};  // terms that are staged, and that are unrolled
  int planes = 1, slices = 1, splits = 1;

  int patches() const { return tile[0] * (tile[1] / patch[1]) * (tile[2] / patch[2]); }
  int blocks() const { return part[0] * (part[1] / block[1]) * (part[2] / block[2]); }
  int lanes() const { return patches() * slices; }
  int line_vectors() const;    // that a work-item reads of one line of the window
  int window_vectors() const;  // of a whole line
  int window_pitch() const;
  int plane_pitch() const;
  int64_t local_bytes() const { return int64_t{planes} * plane_pitch() * kVector * static_cast<int>(sizeof(float)); }
};

void spell(IdCodec& id, Config& config);

struct Layout {
  Config config;
  std::array<int64_t, 3> tiles{}, parts{};  // of a plane, and of a class
  int64_t part_count = 0;                   // of all classes and term channels
  int64_t groups = 0;
  int64_t longest_blocks = 0;  // of a running sum, or 0 where none gets too long
  bool has_ragged_blocks = false;
  Footprint footprint{};

  int64_t split_parts() const { return ceil_div(part_count, config.splits); }
};

int registers_of(const Config& config, bool sets_aside);

/// Fills in the layout from its configuration.
Obstacle lay_out(const Job& job, const DeviceInfo& device, Layout& layout);

}  // namespace clconv::core::planar
