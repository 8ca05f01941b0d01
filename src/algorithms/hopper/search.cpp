#include "algorithms/hopper/search.hpp"

#include <algorithm>
#include <map>

#include "algorithms/common/split_sum.hpp"
#include "algorithms/hopper/cost.hpp"
#include "algorithms/hopper/operands.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::hopper {
namespace {

constexpr double kBoxCountSlack = 1.15;  // over the fewest boxes of about the same size
constexpr size_t kMostCandidates = 8;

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

/// Every way to arrange warpgroups and copies, without a box yet.
std::vector<Config> arrangements(const Job& job) {
  const Correlation& sum = job.sum;
  const int64_t summed = sum.shuffle.is_in(Pass::bwd_data) ? sum.shuffle.run : sum.term_channels();
  const int64_t channels = sum.taps_are_rows ? sum.row_channels() : summed;
  const int widest = 128 / bytes_of(sum.source.type);
  std::vector<Config> configs;
  for (const auto& [columns, rows] : {std::pair{2, 1}, {1, 2}, {1, 1}, {3, 1}, {1, 3}}) {
    if (int64_t{columns - 1} * kPartColumns >= sum.columns()) continue;
    for (int chunk = widest; chunk >= widest / 4; chunk /= 2) {
      // A narrower chunk must save padding, or make room for a halo.
      const bool saves = chunk == widest || round_up(channels, chunk) < round_up(channels, 2 * chunk);
      const bool needed_by_halo =
          sum.taps_are_rows ? sum.axes[1].rows * 2 * chunk > kLargestSide : rows > 1 && 2 * chunk == widest;
      if (saves || needed_by_halo) configs.push_back({columns, rows, {}, chunk, true});
      for (int blocks = 1; saves && blocks * chunk <= (sum.taps_are_rows ? kLargestSide : chunk); ++blocks) {
        configs.push_back({columns, rows, {}, chunk, false, blocks});
      }
    }
  }
  return configs;
}

/// Adds the ways to lighten the work of the amending warps: a wide halo, more of them, and teams.
std::vector<Config> with_amending(const Job& job, std::vector<Config> configs) {
  if (!is_amended(job.conv)) return configs;
  for (Config config : std::vector(configs)) {
    config.wide_halo = true;
    if (config.halo && !job.sum.taps_are_rows) configs.push_back(config);
  }
  for (Config config : std::vector(configs)) {
    config.amends_widely = true;
    configs.push_back(config);
  }
  for (Config config : std::vector(configs)) {
    const bool has_one_use = job.sum.taps_are_rows || !config.halo;
    while (takes_teams(job.conv) && has_one_use && config.teams < (config.amends_widely ? 4 : 2)) {
      config.teams *= 2;
      configs.push_back(config);
    }
  }
  return configs;
}

/// The boxes that waste few of their pixels on the border, whatever their size.
std::vector<Box> boxes_of(const Job& job, const std::vector<Box>& lines, int row_parts) {
  const Correlation& sum = job.sum;
  const auto [width, height, depth, batch] = pixel_extents(sum);
  std::vector<std::pair<double, Box>> boxes;
  std::array<double, kLargestSide / 8 + 1> least{};  // waste, by size of box
  // Scales keep the images of a pointwise layer apart, so each one's last box counts.
  for (const int h : sides_of(ceil_div(height, row_parts), sum.taps_are_rows, job.conv.prologue.affine)) {
    if (!job.folds(1, h)) continue;
    for (Box box : lines) {
      box.h = h;
      if (box.pixels() > kLargestSide || (sum.taps_are_rows && box.pixels() % 16 != 0)) continue;
      const double count = product(ceil_div(width, box.w), ceil_div(height, int64_t{h} * row_parts),
                                   ceil_div(depth, box.d), ceil_div(batch, box.n));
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

Shortlist::Kind kind_of(const Config& config) {
  const int sharing = config.joins ? 2 : config.splits > 1 ? 1 : 0;
  return {config.column_parts,
          config.row_parts,
          config.chunk,
          config.halo + config.wide_halo + 3 * config.amends_widely + 6 * config.teams,
          config.blocks,
          sharing,
          (config.box.pixels() - 1) / 64};
}

/// Offers a configuration whole, and split in each way that fills the device.
void offer_splits(const Job& job, Config config, const DeviceInfo& device, Shortlist& list) {
  Layout whole{config};
  if (lay_out(job, whole)) return;
  const auto offer = [&](const Layout& layout) {
    const double summing = split_sum_seconds(job.conv.result(), layout.config.stored_splits(), device);
    list.offer(kind_of(layout.config), layout.config, pipeline_estimate(job, layout, device).seconds + summing);
  };
  for (const int64_t splits : filling_splits(job.conv, whole.tiles, whole.steps, device.compute_units)) {
    if (splits == 1) {
      offer(whole);
      continue;
    }
    config.splits = static_cast<int>(splits);
    for (const bool joins : {false, true}) {
      config.joins = joins;
      Layout layout{config};
      if (!lay_out(job, layout) && !(joins && join_obstacle(job.conv, layout.joints(), device))) offer(layout);
    }
  }
}

}  // namespace

std::vector<Candidate> search(const Job& job, const DeviceInfo& device) {
  std::map<bool, std::vector<Box>> lines;
  std::map<std::pair<int, bool>, std::vector<Box>> boxes;

  Shortlist list;
  for (Config config : with_amending(job, arrangements(job))) {
    const int stacked = job.sum.taps_are_rows ? 1 : config.row_parts;
    const bool wide = config.wide_halo;
    if (!lines.contains(wide)) lines[wide] = lines_of(job, wide);
    if (!boxes.contains({stacked, wide})) boxes[{stacked, wide}] = boxes_of(job, lines[wide], stacked);
    for (const Box& box : boxes[{stacked, wide}]) {
      config.box = box;
      offer_splits(job, config, device, list);
    }
  }
  require(!list.empty(), "has no box for this problem");
  return list.fastest(kMostCandidates);
}

}  // namespace clconv::core::hopper
