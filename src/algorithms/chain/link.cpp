#include "algorithms/chain/link.hpp"

#include <algorithm>
#include <bit>
#include <set>
#include <utility>

#include "algorithms/chain/cost.hpp"
#include "algorithms/common/long_sum.hpp"

namespace clconv::core::chain {
namespace {

constexpr size_t kMostCandidates = 64;

struct Request {
  Request(const Conv& problem, const DeviceInfo& card)
      : conv(problem), device(card), kind(kind_of(conv, device)), layer(layer_of(conv)), room(room_on(device)) {}

  Obstacle obstacle(const Tiling& tiling) const {
    const TiledLayer tiled{layer, tiling};
    if (Obstacle found = tiled.obstacle(room, accurate_terms(conv, kind.has_matrix_unit))) return found;
    if (conv.has_f32_bound && tiling.splits > kMostAccurateSplits) return "would add up too many splits in a row";
    const int64_t bytes = kCounterBytes + tiled.partial_bytes();
    if (bytes <= conv.workspace_limit) return {};
    return concat("needs ", bytes, " bytes of workspace, more than workspace_limit=", conv.workspace_limit);
  }

  double seconds(const Tiling& tiling) const { return link_seconds({layer, tiling}, kind, room, device); }

  void offer(const Tiling& tiling, Shortlist& list) const {
    if (!obstacle(tiling)) list.offer(list.new_kind(), tiling, seconds(tiling));
  }

  const Conv& conv;
  const DeviceInfo& device;
  Kind kind;
  Layer layer;
  Room room;
};

/// The powers of two from `least` on, up to the first that covers `extent`.
std::vector<int> sizes_for(int64_t extent, int least, int most) {
  std::vector<int> sizes = {least};
  while (sizes.back() < std::min<int64_t>(extent, most)) sizes.push_back(2 * sizes.back());
  return sizes;
}

void offer_direct(const Request& request, Shortlist& list) {
  const Layer& layer = request.layer;
  const int64_t channels = layer.groups * layer.columns;
  for (const int n : sizes_for(channels, kQuad, request.room.most_n)) {
    if (layer.result_goes_down) {
      for (const int m : sizes_for(layer.rows, 1, request.room.group_size)) request.offer({true, m, n}, list);
      continue;
    }
    // The fewest rows with which the tiles fill the device a whole number of times, or a part of it once.
    const int64_t across = ceil_div(channels, n) * std::ssize(layer.phases);
    int previous = 0;
    for (const int quarters : {1, 2, 3, 4, 8, 12}) {
      const int64_t down = std::max<int64_t>(request.device.compute_units * quarters / 4 / across, 1);
      const auto m = static_cast<int>(std::min<int64_t>(ceil_div(layer.rows, down), request.room.group_size));
      if (m != std::exchange(previous, m)) request.offer({true, m, n}, list);
    }
  }
}

/// With the deepest stage that there is room and need for.
void offer_deepest(const Request& request, Tiling tiling, Shortlist& list) {
  const TiledLayer tiled{request.layer, tiling};
  const int64_t terms = tiled.split_terms(request.layer.terms);
  tiling.k = static_cast<int>(std::bit_ceil(static_cast<uint64_t>(std::min<int64_t>(terms, request.room.group_size))));
  while (tiling.k * request.layer.operand_bytes > kStepBytes && request.obstacle(tiling)) tiling.k /= 2;
  request.offer(tiling, list);
}

void offer_staged(const Request& request, Shortlist& list) {
  const auto& [conv, device, kind, layer, room] = request;
  const int64_t steps = ceil_div(layer.terms * layer.operand_bytes, kStepBytes);
  for (const int m : sizes_for(layer.rows, kPart, room.group_size)) {
    for (const int n : sizes_for(layer.columns, kPart, room.most_n)) {
      const Tiling whole{.m = m, .n = n};
      if (whole.waves() > room.waves()) continue;
      const TiledLayer tiled{layer, whole};
      const int64_t tiles = tiled.tiles(), units = device.compute_units;
      const int64_t listed =
          int64_t{room.most_terms} * std::min(tiled.vector(layer.source), tiled.vector(layer.factor));
      const int64_t accurate = accurate_terms(conv, kind.has_matrix_unit) * (room.waves() / whole.waves());
      const int64_t fewest = std::max(ceil_div(layer.terms, listed - room.group_size / 2),
                                      conv.has_f32_bound ? ceil_div(layer.terms, accurate) : 1);
      std::set<int64_t> splits;
      for (const int64_t count : {fewest, units / 2 / tiles, units / tiles, 2 * units / tiles}) {
        splits.insert(std::clamp<int64_t>(std::max(count, fewest), 1, std::min<int64_t>(steps, kMostSplitTiles)));
      }
      for (const int64_t count : splits) {
        for (const int shares : sizes_for(steps / count, 1, room.waves() / whole.waves())) {
          offer_deepest(request, {.m = m, .n = n, .shares = shares, .splits = static_cast<int>(count)}, list);
        }
      }
    }
  }
}

}  // namespace

std::vector<Candidate> candidates(const Conv& conv, const DeviceInfo& device) {
  const Request request(conv, device);
  Shortlist list;
  offer_direct(request, list);
  offer_staged(request, list);
  require(!list.empty(), "finds no tile that fits its local memory and the workspace");
  return list.fastest(kMostCandidates);
}

Link link_of(const Conv& conv, const DeviceInfo& device, std::string_view config) {
  const auto tiling = read_id<Tiling>(config);
  const Request request(conv, device);
  require_no(request.obstacle(tiling));
  const TiledLayer tiled{request.layer, tiling};
  return {concat(kName, '/', print_id(tiling)), request.seconds(tiling), request.kind, request.layer,
          tiled.pieces(request.room),           tiled.partial_bytes()};
}

}  // namespace clconv::core::chain
