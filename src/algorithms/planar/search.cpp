#include "algorithms/planar/search.hpp"

#include <algorithm>
#include <set>

#include "algorithms/common/long_sum.hpp"
#include "algorithms/common/split_sum.hpp"
#include "algorithms/planar/cost.hpp"

namespace clconv::core::planar {
namespace {

constexpr size_t kMostCandidates = 6, kMostBlockings = 10;
constexpr double kCutOff = 2;
constexpr int kMostSums = 56, kMostProducts = 2048, kMostRegisters = 168;  // of a work-item
constexpr int kMostPlanes = 16, kLongestPart = 4096;
constexpr int kResidentItems = 384;  // that hide the staging of one work-group behind the products of others

std::set<int> heights_for(int64_t extent) {
  std::set<int> heights;
  for (const int longest : {1, 2, 3, 4, 5, 6, 8, 16}) heights.insert(even_tile(extent, longest));
  return heights;
}

/// Whole vectors, unless one piece has it all.
std::set<int> widths_for(int64_t extent, std::initializer_list<int> choices) {
  std::set<int> widths;
  for (const int width : choices) widths.insert(static_cast<int>(std::min<int64_t>(extent, width)));
  return widths;
}

using Ranked = std::vector<std::pair<double, Config>>;

void keep_fastest(Ranked& ranked, size_t count) {
  std::ranges::stable_sort(ranked, {}, &Ranked::value_type::first);
  ranked.resize(std::min(ranked.size(), count));
}

/// The blocks for a patch, with the clocks that a plane's products take.
Ranked blocks_for(const Job& job, const Box& patch, const DeviceInfo& device) {
  const auto& [depth, height, width] = job.axes;
  const bool sets_aside = job.sum.phase_terms() > accurate_terms(job.conv);
  const double patches = product(ceil_div(height.rows, patch[1]), ceil_div(width.rows, patch[2]));
  Ranked ranked;
  for (const int block_h : heights_for(height.terms)) {
    for (const int block_w : widths_for(width.terms, {4, 8, 12, 16, 20, 24, 28, 32})) {
      const Config config{.patch = patch, .block = {1, block_h, block_w}};
      if (patch[1] * patch[2] * block_h * block_w > kMostProducts) continue;
      if (registers_of(config, sets_aside) > std::min(kMostRegisters, device.item_registers)) continue;

      // Neighbours an even number of vectors apart meet in the same banks. In bwd-weights they have other blocks.
      const int spacing = job.sum.taps_are_rows ? block_w : patch[2] < width.rows ? patch[2] : kVector;
      const double turns = spacing % (2 * kVector) == 0 ? 2 : 1;
      ranked.emplace_back(patches * blocks_of(job, config, {turns, turns}, device).clocks(), config);
    }
  }
  return ranked;
}

/// The patches and blocks whose products waste least.
Ranked blockings(const Job& job, const DeviceInfo& device) {
  Ranked ranked;
  for (const int patch_h : heights_for(job.axes[1].rows)) {
    for (const int patch_w : widths_for(job.axes[2].rows, {4, 8, 12, 20, 28})) {
      if (patch_h * patch_w > kMostSums) continue;
      Ranked of_patch = blocks_for(job, {1, patch_h, patch_w}, device);
      keep_fastest(of_patch, job.sum.taps_are_rows ? 2 : 1);
      std::ranges::copy(of_patch, std::back_inserter(ranked));
    }
  }
  keep_fastest(ranked, kMostBlockings);
  return ranked;
}

/// The numbers of patches side by side that cover `patches` evenly, up to `most`.
std::set<int> counts_for(int64_t patches, int most) {
  std::set<int> counts;
  for (int longest = 1; longest <= most; longest *= 2) counts.insert(even_tile(patches, longest));
  return counts;
}

/// Takes all terms, and halves the side that is longest beside the tile's until they fit.
bool fit_part(const Job& job, int64_t local_bytes, Config& config) {
  const auto shorten = [&](size_t axis, int64_t longest) {
    config.part[axis] = static_cast<int>(round_up(even_tile(job.axes[axis].terms, longest), config.block[axis]));
  };
  const int side_limit = static_cast<int>(std::min<int64_t>(kLongestPart, local_bytes / kVector));
  for (size_t axis = 0; axis < config.part.size(); ++axis) shorten(axis, axis == 2 ? side_limit : side_limit / 32);
  while (config.local_bytes() > local_bytes) {
    size_t longest = 0;
    const auto excess = [&](size_t axis) { return ratio(config.part[axis] - config.block[axis], config.tile[axis]); };
    for (size_t axis = 1; axis < config.part.size(); ++axis) longest = excess(axis) > excess(longest) ? axis : longest;
    if (excess(longest) == 0) return false;
    shorten(longest, ceil_div(config.part[longest] / config.block[longest], 2) * config.block[longest]);
  }
  return true;
}

/// Gives the spare work-items of a group to slices, and offers that at each split.
void offer_tile(const Job& job, const DeviceInfo& device, int group_size, Config config, Shortlist& list) {
  const int64_t share = device.unit_local_bytes * group_size / kResidentItems;
  config.slices = std::min<int>(group_size / (config.planes * config.patches()), kPlainParts);
  if (!fit_part(job, std::min(device.local_bytes, share), config)) return;
  config.slices = even_tile(config.blocks(), config.slices);

  Layout whole{config};
  if (lay_out(job, device, whole) || spills(whole.footprint, device)) return;
  const int64_t slots = int64_t{device.compute_units} * resident_groups(whole.footprint, device);
  for (const int64_t splits : split_choices(job.conv, whole.groups, whole.part_count, slots, device)) {
    Layout layout{config};
    layout.config.splits = static_cast<int>(splits);
    if (lay_out(job, device, layout)) continue;
    list.offer({config.patch[1], config.patch[2], group_size, config.slices > 1}, layout.config,
               estimate_of(job, layout, device).seconds + split_sum_seconds(job.conv.result(), splits, device));
  }
}

void offer_tiles(const Job& job, const DeviceInfo& device, int group_size, Config config, Shortlist& list) {
  const auto& [depth, height, width] = job.axes;
  const int64_t all_h = ceil_div(height.rows, config.patch[1]), all_w = ceil_div(width.rows, config.patch[2]);
  const int lanes = group_size / config.planes;
  const bool fills_device = product(job.planes(), depth.rows, all_h, all_w) > product(device.compute_units, 1024);
  for (const int across : counts_for(all_w, lanes)) {
    for (const int down : counts_for(all_h, lanes / across)) {
      for (const int deep : counts_for(depth.rows, lanes / (across * down))) {
        // Slices are for a result that is too small to keep the work-items busy.
        const bool has_plane = across == all_w && down == all_h && deep == depth.rows;
        if (fills_device && !has_plane && 2 * across * down * deep <= lanes) continue;
        config.tile = {deep, down * config.patch[1], across * config.patch[2]};
        offer_tile(job, device, group_size, config, list);
      }
    }
  }
}

}  // namespace

std::vector<Candidate> search(const Job& job, const DeviceInfo& device) {
  const bool has_near_planes = job.image().dims[kWidth].stride > 1 || job.sum.axes[2].row_period() > 1;
  const double plane_rows = product(job.axes[0].rows, job.axes[1].rows, job.axes[2].rows);
  Shortlist list;
  for (auto [clocks, config] : blockings(job, device)) {
    for (const int group_size : std::set{std::min(128, device.max_group_size), std::min(256, device.max_group_size)}) {
      for (config.planes = 1; config.planes <= std::min<int64_t>({kMostPlanes, job.planes(), group_size});
           config.planes *= 2) {
        offer_tiles(job, device, group_size, config, list);
        if (!has_near_planes && config.planes * plane_rows >= group_size * kMostSums) break;
      }
    }
  }
  require(!list.empty(), "has no tile that fits the device");
  return list.fastest(kMostCandidates, kCutOff);
}

}  // namespace clconv::core::planar
