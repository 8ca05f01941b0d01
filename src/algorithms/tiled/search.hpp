// What the tiled algorithms share in finding and checking their configurations.
#pragma once

#include <initializer_list>
#include <map>
#include <string_view>
#include <vector>

#include "algorithms/algorithm.hpp"
#include "algorithms/common/cost_model.hpp"

namespace clconv::core {

/// Keeps the fastest configuration of each kind, so that a few candidates differ in more than details.
class Shortlist {
 public:
  /// `name` makes the configuration's text, and is called only if it is the fastest of its kind so far.
  template <typename Name>
  void offer(int64_t kind, double seconds, Name name) {
    const auto [entry, is_new] = best_.try_emplace(kind);
    if (is_new || seconds < entry->second.seconds) entry->second = {name(), seconds};
  }

  /// The few fastest. Refuses if there are none.
  std::vector<Candidate> candidates(const DeviceInfo& device) const;

 private:
  std::map<int64_t, Candidate> best_;
};

/// For each of `limits`, the least multiple of `unit` that covers `extent` in as few blocks as the limit would.
std::vector<int> even_blocks(int64_t extent, std::initializer_list<int> limits, int64_t unit = 1);

/// Refuses all but plain floating-point convolutions whose filter, stride, dilation and padding suit a tile.
void require_tileable(const Conv& conv);

/// Refuses depthwise layers, and those with so many channels that a matrix product is the better tool.
void require_narrow(const Conv& conv);

/// Why the device cannot run such a work-group, or nothing.
std::string_view obstacle_to(const Footprint& footprint, const DeviceInfo& device);

/// Refuses a work-group that the device cannot run, and notes the path that a large one needs.
void claim(const Footprint& footprint, const DeviceInfo& device, Recipe& recipe);

/// How many splits of a weight gradient's `tiles` fill the device once, if each has `blocks` such work-groups.
int filling_splits(const Conv& conv, const Footprint& footprint, int64_t blocks, int64_t tiles,
                   const DeviceInfo& device);

/// The time of a launch whose groups each issue `instructions` and move `local_words` through the local memory's
/// banks, both counted over all their work-items. The rest of `work` is as the cost model takes it.
double issue_bound_seconds(Work work, double instructions, double local_words, const DeviceInfo& device);

}  // namespace clconv::core
