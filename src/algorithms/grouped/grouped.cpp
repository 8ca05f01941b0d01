#include "algorithms/grouped/grouped.hpp"

#include <algorithm>

#include "algorithms/grouped/mma.hpp"
#include "algorithms/grouped/tile.hpp"
#include "algorithms/grouped/walk.hpp"

namespace clconv::core {
namespace {

constexpr int64_t kLargestGroup = 32;  // channels; beyond these a GEMM has enough to work with

void require_small_groups(const Conv& conv) {
  require(conv.groups > 1 && conv.group_c() > 1 && std::max(conv.group_c(), conv.group_k()) <= kLargestGroup,
          "takes only several groups of 2 to ", kLargestGroup, " channels");
}

std::vector<Candidate> candidates(const Conv& conv, const DeviceInfo& device) {
  require_small_groups(conv);
  require(!stencil_of(conv).has_depth(), "takes no 3D convolution");
  std::vector<Candidate> found = tile_candidates(conv, device);
  for (Candidate& mma : mma_candidates(conv, device)) found.push_back(std::move(mma));
  // A walk loads a group's sources again for each of its work-items, so it is for what the others do badly.
  if (is_byte(conv.operand_type()) || is_images_last(conv.y)) {
    for (Candidate& walk : walk_candidates(conv, device)) found.push_back(std::move(walk));
  }
  require(!found.empty(), "a group's filter and tile do not fit the local memory");
  return found;
}

void build(const Conv& conv, const DeviceInfo& device, std::string_view config, Recipe& recipe) {
  require_small_groups(conv);
  if (config.starts_with("walk")) return build_walk(conv, device, config, recipe);
  (cores_named_in(config) ? build_mma : build_tile)(conv, device, config, recipe);
}

}  // namespace

constexpr Algorithm kGrouped = {"grouped", kStencilFeatures, candidates, build};

}  // namespace clconv::core
