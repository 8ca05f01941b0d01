#include "algorithms/grouped/depthwise.hpp"

#include "algorithms/grouped/tile.hpp"
#include "algorithms/grouped/walk.hpp"

namespace clconv::core {
namespace {

void require_depthwise(const Conv& conv) {
  require(conv.group_c() == 1 && (conv.groups > 1 || conv.k == 1), "takes only depthwise layers, where groups = c");
}

std::vector<Candidate> candidates(const Conv& conv, const DeviceInfo& device) {
  require_depthwise(conv);
  std::vector<Candidate> found = walk_candidates(conv, device);
  for (Candidate& tile : tile_candidates(conv, device)) found.push_back(std::move(tile));
  require(!found.empty(), "the filter fits neither the registers nor a tile in local memory");
  return found;
}

void build(const Conv& conv, const DeviceInfo& device, std::string_view config, Recipe& recipe) {
  require_depthwise(conv);
  (config.starts_with("tile") ? build_tile : build_walk)(conv, device, config, recipe);
}

}  // namespace

constexpr Algorithm kDepthwise = {"depthwise", kStencilFeatures, candidates, build};

}  // namespace clconv::core
