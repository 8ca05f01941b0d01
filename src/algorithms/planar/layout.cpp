#include "algorithms/planar/layout.hpp"

#include <algorithm>
#include <numeric>

#include "algorithms/common/long_sum.hpp"

namespace clconv::core::planar {
namespace {

constexpr int kLongestSide = 1 << 14;
constexpr int64_t kMostPhases = 1 << 20, kMostBlockProducts = 4096, kMostBlockTerms = 256;
constexpr int kOtherRegisters = 32, kMostRegisters = 255;

int vectors_of(int floats) { return static_cast<int>(ceil_div(floats, kVector)); }

int operand_registers(const Config& config) {
  return std::min(config.patch[1], config.block[1]) * config.block[2] + kVector * config.line_vectors();
}

/// Refines the phases of `axis` until both its steps are their least common multiple.
PlaneAxis refine(CorrelationAxis& axis, bool taps_are_rows) {
  const int64_t row_step = axis.phase_row_step(), term_step = axis.phase_term_step();
  PlaneAxis plane{.slot_step = taps_are_rows ? term_step : row_step};
  if ((taps_are_rows ? axis.rows : axis.terms) > 1) {
    plane.slot_step = std::lcm(row_step, term_step);
    plane.term_classes = plane.slot_step / term_step;
    axis.interleaving = plane.slot_step / row_step;
  }
  const int64_t spacing = axis.term_period() * plane.term_classes;
  plane.rows = ceil_div(axis.rows, axis.row_period());
  plane.terms = ceil_div(axis.terms, spacing);
  plane.mean_terms = ratio(axis.terms, spacing);
  plane.has_equal_classes = !taps_are_rows && axis.terms % spacing == 0;
  return plane;
}

Obstacle shape_obstacle(const Config& config) {
  for (size_t axis = 0; axis < config.tile.size(); ++axis) {
    if (std::max(config.tile[axis], config.part[axis]) > kLongestSide) return "has too long a side";
    if (config.tile[axis] % config.patch[axis] != 0 || config.part[axis] % config.block[axis] != 0) {
      return "needs a tile of whole patches, and a part of whole blocks";
    }
  }
  const auto starts_at_vectors = [](int whole, int piece) { return piece == whole || piece % kVector == 0; };
  if (!starts_at_vectors(config.tile[2], config.patch[2]) || !starts_at_vectors(config.part[2], config.block[2])) {
    return "needs patches and blocks that start at multiples of 4 in width";
  }
  const double block_terms = product(config.block[1], config.block[2]);
  if (block_terms > kMostBlockTerms || product(config.patch[1], config.patch[2], block_terms) > kMostBlockProducts) {
    return "would unroll too many products";
  }
  const auto reach = [&](size_t axis) { return config.tile[axis] + config.part[axis]; };
  if (config.slices > kPlainParts || product(config.planes, config.slices, reach(0), reach(1), reach(2)) > 1 << 30) {
    return "has too large a work-group";
  }
  return {};
}

}  // namespace

Job job_of(const Conv& conv) {
  Job job{.conv = conv, .sum = correlation_of(conv), .axes = {}};
  double phases = 1;
  for (size_t index = 0; index < job.axes.size(); ++index) {
    CorrelationAxis& axis = job.sum.axes[index];
    if (conv.pass == Pass::bwd_data) axis = axis.reversed();
    phases *= product(axis.row_step, axis.term_step, axis.divisor);
    require(phases <= kMostPhases, "takes at most ", kMostPhases, " phases of stride and dilation");
    job.axes[index] = refine(axis, job.sum.taps_are_rows);
  }
  return job;
}

int Config::line_vectors() const { return vectors_of(patch[2] + block[2] - 1); }

int Config::window_vectors() const { return (tile[2] - patch[2] + part[2] - block[2]) / kVector + line_vectors(); }

// The pitches are odd, against bank conflicts.
int Config::window_pitch() const { return (tile[1] + part[1] - 1) * window_vectors() | 1; }

int Config::plane_pitch() const {
  const int operands = (tile[0] + part[0] - 1) * window_pitch() + part[0] * part[1] * vectors_of(part[2]);
  return std::max(operands, slices * tile[0] * tile[1] * vectors_of(tile[2])) | 1;
}

void spell(IdCodec& id, Config& config) {
  auto& [tile, patch, part, block, planes, slices, splits] = config;
  id.numbers("fma-#x#x#", {tile.data(), &tile[1], &tile[2]});
  id.numbers("-i#x#", {&patch[1], &patch[2]});
  id.numbers("-t#x#x#", {part.data(), &part[1], &part[2]});
  id.numbers("-b#x#", {&block[1], &block[2]});
  id.unless_one("-p#", planes);
  id.unless_one("-slices#", slices);
  id.unless_one("-split#", splits);
}

int registers_of(const Config& config, bool sets_aside) {
  const int sums = config.patch[1] * config.patch[2] * (sets_aside ? 2 : 1);
  return sums + operand_registers(config) + kOtherRegisters;
}

Obstacle lay_out(const Job& job, const DeviceInfo& device, Layout& layout) {
  const Config& config = layout.config;
  if (Obstacle obstacle = shape_obstacle(config)) return obstacle;

  layout.groups = ceil_div(job.planes(), config.planes) * config.splits;
  layout.part_count = job.sum.term_channels();
  layout.has_ragged_blocks = false;
  for (size_t index = 0; index < job.axes.size(); ++index) {
    const PlaneAxis& axis = job.axes[index];
    layout.tiles[index] = ceil_div(axis.rows, config.tile[index]);
    layout.parts[index] = ceil_div(axis.terms, config.part[index]);
    layout.groups *= layout.tiles[index];
    layout.part_count *= layout.parts[index] * axis.term_classes;
    const int block = config.block[index];
    layout.has_ragged_blocks |= block > 1 && (!axis.has_equal_classes || axis.terms % block != 0);
  }
  layout.longest_blocks = block_turns(accurate_terms(job.conv), int64_t{config.block[1]} * config.block[2],
                                      layout.split_parts() * ceil_div(config.blocks(), config.slices),
                                      job.conv.dynamic && job.sum.taps_are_rows);
  layout.footprint = {config.planes * config.lanes(), registers_of(config, layout.longest_blocks > 0),
                      config.local_bytes()};
  return unrolled_obstacle(layout.footprint, kMostRegisters, device);
}

}  // namespace clconv::core::planar
