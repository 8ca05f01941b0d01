#include "algorithms/hopper/search.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "algorithms/common/split_sum.hpp"
#include "algorithms/hopper/boxes.hpp"
#include "algorithms/hopper/cost.hpp"
#include "algorithms/hopper/operands.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::hopper {
namespace {

constexpr size_t kMostCandidates = 8;

/// Every way to arrange warpgroups and copies, without a box yet.
std::vector<Config> arrangements(const Job& job) {
  const Correlation& sum = job.sum;
  const int64_t summed = sum.shuffle.is_in(Pass::bwd_data) ? sum.shuffle.run : sum.term_channels();
  const int64_t channels = sum.taps_are_rows ? sum.row_channels() : summed;
  const int widest = 128 / (job.is_planar && sum.taps_are_rows ? 2 : job.element_bytes());
  std::vector<Config> configs;
  for (const auto& [columns, rows] : {std::pair{2, 1}, {1, 2}, {1, 1}, {3, 1}, {1, 3}}) {
    if (int64_t{columns - 1} * kPartColumns >= sum.columns()) continue;
    for (int chunk = widest; chunk >= widest / 4; chunk /= 2) {
      // A narrower chunk must save padding, or make room for a halo.
      const bool saves = chunk == widest || round_up(channels, chunk) < round_up(channels, 2 * chunk);
      const bool needed_by_halo =
          sum.taps_are_rows ? sum.axes[1].rows * 2 * chunk > kLargestSide : rows > 1 && 2 * chunk == widest;
      if (saves || needed_by_halo) configs.push_back({columns, rows, {}, chunk, true});
      if (saves && takes_spaced_halo(job)) configs.emplace_back(configs.back()).spaced_halo = true;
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

/// Gives a planar source that the copy engine cannot bring one to three further quartets of warps.
std::vector<Config> with_gathering(const Job& job, const std::vector<Config>& plain) {
  if (!job.is_planar || job.source_runs) return plain;
  std::vector<Config> configs;
  for (Config config : plain) {
    for (int quartets = 1; quartets + config.warpgroups() <= 4; ++quartets) {
      config.gatherers = 4 * quartets - (job.sum.taps_are_rows ? 0 : 1);
      configs.push_back(config);
    }
  }
  return configs;
}

std::vector<Config> with_doubling(const Job& job, std::vector<Config> configs) {
  if (!doubling_taps(job)) return configs;
  for (const Config& config : std::vector(configs)) configs.emplace_back(config).doubled = true;
  return configs;
}

/// A planar result may also leave in pairs, or in runs: of the box's whole side, or short enough for a swizzle.
std::vector<Config> with_stores(const Job& job, const Config& plain) {
  std::vector<Config> configs = {plain};
  if (job.result_has_pairs) configs.emplace_back(plain).stores_pairs = true;
  const int side = run_side(job, plain.box), swizzled = std::gcd(side, kRunBytes / bytes_of(job.sum.result.type));
  if (side % kRowGroup != 0) return configs;
  configs.emplace_back(plain).run_rows = side;
  if (swizzled < side) configs.emplace_back(plain).run_rows = swizzled;
  return configs;
}

int kind_of_store(const Config& config) {
  if (config.stores_pairs) return 1;
  if (config.run_rows == 0) return 0;
  return config.run_rows <= 64 ? 2 : 3;
}

Shortlist::Kind kind_of(const Config& config) {
  const int sharing = (config.splits > 1 ? 1 : 0) + config.joins + config.spreads;
  return {config.column_parts,
          config.row_parts,
          config.chunk,
          config.halo + (config.wide_halo || config.spaced_halo) + 3 * config.amends_widely + 6 * config.teams,
          config.blocks + config.doubled + 2 * config.resident + kLargestSide * config.gatherers,
          sharing + 4 * kind_of_store(config),
          (config.box.pixels() - 1) / 64};
}

void offer(const Job& job, const Layout& layout, const DeviceInfo& device, Shortlist& list) {
  const double summing = split_sum_seconds(job.conv.result(), layout.config.stored_splits(), device);
  list.offer(kind_of(layout.config), layout.config, pipeline_estimate(job, layout, device).seconds + summing);
}

/// With a resident factor too, where each work-group has several tiles of the same columns.
void offer_whole(const Job& job, const Layout& whole, const DeviceInfo& device, Shortlist& list) {
  offer(job, whole, device, list);
  if (whole.tiles <= device.compute_units || device.compute_units % whole.column_tiles != 0) return;
  Layout resident{whole.config};
  resident.config.resident = true;
  if (has_one_filter(job) && !lay_out(job, resident)) offer(job, resident, device, list);
}

/// Offers a configuration whole, and split in each way that fills the device. Splits that spread need no local memory
/// for their store, so they may fit where nothing else does.
void offer_splits(const Job& job, Config config, const DeviceInfo& device, Shortlist& list) {
  Layout whole{config};
  const bool fits_whole = !lay_out(job, whole);
  if (whole.tiles == 0 && !fits_whole) return;
  for (const int64_t splits : filling_splits(job.conv, whole.tiles, whole.steps, device.compute_units)) {
    if (splits == 1) {
      if (fits_whole) offer_whole(job, whole, device, list);
      continue;
    }
    config.splits = static_cast<int>(splits);
    for (const auto& [joins, spreads] : {std::pair{false, false}, {true, false}, {true, true}}) {
      if (spreads && whole.tiles * splits > device.compute_units) continue;
      config.joins = joins, config.spreads = spreads;
      Layout layout{config};
      if (!lay_out(job, layout) && !(joins && join_obstacle(job.conv, layout.joints(), device)))
        offer(job, layout, device, list);
    }
  }
}

}  // namespace

std::vector<Candidate> search(const Job& job, const DeviceInfo& device) {
  std::map<std::array<int, 4>, std::vector<Box>> boxes;
  Shortlist list;
  for (Config config : with_doubling(job, with_gathering(job, with_amending(job, arrangements(job))))) {
    const auto [known, is_new] = boxes.try_emplace(
        {job.sum.taps_are_rows ? 1 : config.row_parts, config.wide_halo, config.spaced_halo, config.doubled});
    if (is_new) known->second = boxes_for(job, config);
    for (const Box& box : known->second) {
      config.box = box;
      for (const Config& stored : with_stores(job, config)) offer_splits(job, stored, device, list);
    }
  }
  require(!list.empty(), "has no box for this problem");
  return list.fastest(kMostCandidates);
}

}  // namespace clconv::core::hopper
