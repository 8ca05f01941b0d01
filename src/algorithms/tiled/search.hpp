// What the tiled algorithms share in finding and checking their configurations.
#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "algorithms/algorithm.hpp"
#include "algorithms/common/cost_model.hpp"

namespace clconv::core::tiled {

/// A tile with more elements than this fits no device, and refusing it first keeps the arithmetic on it in range.
inline constexpr double kAbsurdSize = 1 << 20;

/// A Planner is made from a problem and a device, which it may refuse, and has an algorithm's two functions.
template <typename Planner>
constexpr Algorithm algorithm_of(std::string_view name) {
  return {name,
          [](const Conv& conv, const DeviceInfo& device) {
            std::vector<Candidate> found = Planner(conv, device).candidates();
            for (Candidate& candidate : found) candidate.seconds += scattered_image_seconds(conv, device);
            return found;
          },
          [](const Conv& conv, const DeviceInfo& device, std::string_view config, Recipe& recipe) {
            Planner(conv, device).build(config, recipe);
          }};
}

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

/// The sums that a work-item should hold on this device, if it would hold `most` on one with 255 registers.
int item_budget(int most, const DeviceInfo& device);

/// The last word of a configuration, which is left out for one split.
std::string split_suffix(int splits);
int read_splits(ConfigReader& reader);

/// What keeps a work-group busy.
struct Effort {
  double instructions = 0;  // of all its work-items
  double local_words = 0;   // that they move through the local memory's banks
  double matrix_clocks = 0;

  Effort operator*(double times) const { return {instructions * times, local_words * times, matrix_clocks * times}; }

  Effort operator+(const Effort& other) const {
    return {instructions + other.instructions, local_words + other.local_words, matrix_clocks + other.matrix_clocks};
  }
};

/// The time of a launch. `effort` stands for the busy clocks of `work`.
double launch_seconds(Work work, const Effort& effort, const DeviceInfo& device);

}  // namespace clconv::core::tiled
