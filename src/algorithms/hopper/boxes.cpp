#include "algorithms/hopper/boxes.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

#include "algorithms/hopper/operands.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::hopper {
namespace {

constexpr double kBoxCountSlack = 1.15;  // over the fewest boxes of about the same size
constexpr double kRunEndPixels = 4;      // that are as good as lost at the ends of a run in a plane

/// The sides worth trying on an axis: for each number of boxes the shortest that covers it, and in bwd-weights, whose
/// boxes are multiples of 16 pixels, the powers of two as well. On a long axis they are multiples of 8, and `finely`
/// takes the shortest among those.
std::vector<int> sides_of(int64_t extent, bool powers_of_two, bool finely = false) {
  std::vector<int> sides;
  for (int side = 1; side <= kLargestSide; ++side) {
    const bool is_long = extent > kLargestSide * 8;
    const int shorter = side - (finely && is_long && side > 8 ? 8 : 1);
    const bool shortest = side == 1 || ceil_div(extent, shorter) > ceil_div(extent, side);
    const bool round = !is_long || side % 8 == 0 || side < 8;
    const bool power = powers_of_two && (side & (side - 1)) == 0 && side <= std::max<int64_t>(16, 2 * extent);
    if ((shortest && round) || power) sides.push_back(side);
  }
  return sides;
}

/// The pixels along (w, h, d, n) that boxes have to cover.
std::array<int64_t, 4> pixel_extents(const Correlation& sum) {
  const auto extent = [&](int axis) {
    const CorrelationAxis& along = sum.axes[axis];
    return sum.taps_are_rows ? along.terms : ceil_div(along.rows, along.row_period());
  };
  return {extent(2), extent(1), extent(0),
          std::max<int64_t>(1, sum.taps_are_rows ? sum.term_channels() : sum.row_channels())};
}

/// How many tiles cover those pixels, each of `stacked` boxes one below the other.
double tiles_over(const std::array<int64_t, 4>& extents, const Box& box, int stacked) {
  const auto [width, height, depth, batch] = extents;
  return product(ceil_div(width, box.w), ceil_div(height, int64_t{box.h} * stacked), ceil_div(depth, box.d),
                 ceil_div(batch, box.n));
}

/// Boxes whose lines cover the pixels with little waste: for each size of line the best shape, widest first, unless a
/// shorter line needs no more boxes.
std::vector<Box> lines_of(const Job& job, bool wide_halo) {
  const Correlation& sum = job.sum;
  const auto [width, height, depth, batch] = pixel_extents(sum);
  const std::vector<int> depths = sides_of(depth, false), batches = sides_of(batch, sum.taps_are_rows);
  std::map<int, std::pair<int64_t, Box>> best;
  for (const int w : wide_halo ? std::vector{kRowGroup} : sides_of(width, sum.taps_are_rows)) {
    for (const int d : depths) {
      if (!job.folds(2, w) || !job.folds(0, d)) continue;
      for (const int n : batches) {
        if (w * d * n > kLargestSide) break;
        const int64_t count = ceil_div(width, w) * ceil_div(depth, d) * ceil_div(batch, n);
        const auto [entry, added] = best.try_emplace(w * d * n, count, Box{w, 1, d, n});
        if (count <= entry->second.first) entry->second = {count, {w, 1, d, n}};
      }
    }
  }
  std::vector<Box> lines;
  int64_t fewest = std::numeric_limits<int64_t>::max();
  for (const auto& [size, entry] : best) {
    if (entry.first < fewest || sum.taps_are_rows) lines.push_back(entry.second);
    fewest = std::min(fewest, entry.first);
  }
  return lines;
}

/// The boxes that waste few of their pixels on the border, whatever their size.
std::vector<Box> boxes_of(const Job& job, const std::vector<Box>& lines, int stacked) {
  const Correlation& sum = job.sum;
  const std::array<int64_t, 4> extents = pixel_extents(sum);
  std::vector<std::pair<double, Box>> boxes;
  std::array<double, kLargestSide / 8 + 1> least{};  // waste, by size of box
  // Scales keep the images of a pointwise layer apart, so each one's last box counts.
  for (const int h : sides_of(ceil_div(extents[1], stacked), sum.taps_are_rows, job.conv.prologue.affine)) {
    if (!job.folds(1, h)) continue;
    for (Box box : lines) {
      box.h = h;
      if (box.pixels() > kLargestSide || (sum.taps_are_rows && box.pixels() % 16 != 0)) continue;
      const double count = tiles_over(extents, box, stacked);
      double& fewest = least.at(ceil_div(box.pixels(), 8));
      fewest = fewest == 0 ? count : std::min(fewest, count);
      boxes.emplace_back(count, box);
    }
  }
  std::vector<Box> kept;
  for (const auto& [count, box] : boxes) {
    if (count <= kBoxCountSlack * least.at(ceil_div(box.pixels(), 8))) kept.push_back(box);
  }
  return kept;
}

/// Adds the multiples of 32 up to the first that covers the axis, which fill warps and runs, and the next multiples of
/// 8 and 16.
std::vector<int> planar_sides_of(int64_t extent, bool powers_of_two) {
  std::vector<int> sides = sides_of(extent, powers_of_two);
  for (const int side : std::vector(sides)) {
    for (const int multiple : {8, 16}) {
      if (side > kWarpItems && side % multiple != 0) sides.push_back(static_cast<int>(round_up(side, multiple)));
    }
  }
  for (int side = kWarpItems; side <= kLargestSide && side < extent + 2 * kWarpItems; side += kWarpItems)
    sides.push_back(side);
  return sides;
}

/// In a planar tensor, the shape counts too. This keeps the best box of each size for each thing that only some can do.
std::vector<Box> planar_boxes_of(const Job& job, int stacked) {
  const Correlation& sum = job.sum;
  const std::array<int64_t, 4> extents = pixel_extents(sum);
  const auto [width, height, depth, batch] = extents;
  const Tensor& planes = sum.taps_are_rows ? sum.factor : sum.result;
  const std::vector<int> heights = planar_sides_of(ceil_div(height, stacked), sum.taps_are_rows),
                         depths = sides_of(depth, false), batches = sides_of(batch, sum.taps_are_rows);
  std::map<std::array<int, 4>, std::pair<double, Box>> best;
  const auto consider = [&](const Box& box) {
    if (sum.taps_are_rows && box.pixels() % 16 != 0) return;
    const double weight =
        tiles_over(extents, box, stacked) * (1 + kRunEndPixels / product(planar_run(planes, box, {1, 1, 1})));
    const bool takes_halo = box.h > 1 && (!sum.taps_are_rows || height % box.h == 0);
    const int run = box.pixels() > box.w || sum.taps_are_rows ? kRunBytes / job.element_bytes() : kRowGroup;
    const bool is_copied = job.source_runs && box.w % run == 0;
    const std::array kind = {static_cast<int>(ceil_div(box.pixels(), kRowGroup)), int{takes_halo}, int{is_copied},
                             std::gcd(run_side(job, box), kWarpItems) / kRowGroup};
    const auto [entry, added] = best.try_emplace(kind, weight, box);
    if (weight < entry->second.first) entry->second = {weight, box};
  };
  for (const int w : planar_sides_of(width, sum.taps_are_rows)) {
    for (const int h : heights) {
      for (const int d : depths) {
        for (const int n : batches) {
          if (product(w, h, d, n) > kLargestSide) break;
          consider({w, h, d, n});
        }
      }
    }
  }
  std::vector<Box> boxes;
  boxes.reserve(best.size());
  for (const auto& [kind, entry] : best) boxes.push_back(entry.second);
  return boxes;
}

}  // namespace

std::vector<Box> boxes_for(Job job, const Config& config) {
  const bool wide_halo = config.wide_halo;
  CorrelationAxis& width = job.sum.axes[2];
  const int stacked = !job.sum.taps_are_rows ? config.row_parts
                      : config.spaced_halo   ? static_cast<int>(job.sum.axes[1].row_step)
                                             : 1;
  width.rows = ceil_div(width.rows, config.halves());
  if (job.source_runs == kChannel) return {{.n = kRunBytes / job.element_bytes()}};
  std::vector<Box> boxes;
  if (!job.is_planar) boxes = boxes_of(job, lines_of(job, wide_halo), stacked);
  if (job.is_planar || ((job.result_runs || job.result_has_pairs) && !wide_halo))
    std::ranges::copy(planar_boxes_of(job, stacked), std::back_inserter(boxes));
  return boxes;
}

int64_t planar_run(const Tensor& tensor, const Box& box, const AxisValues& steps) {
  const Dim &height = tensor.dims[kHeight], &width = tensor.dims[kWidth];
  if (contiguous_axis(tensor) == kHeight) return box.line() == 1 ? box.h : 1;
  const bool runs_on =
      box.line() == box.w && box.w * steps[2] >= width.size && steps[1] == 1 && height.stride == width.size;
  return std::min<int64_t>(box.w, ceil_div(width.size, steps[2])) * (runs_on ? box.h : 1);
}

}  // namespace clconv::core::hopper
