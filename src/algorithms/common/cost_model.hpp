// The cost model: an algorithm describes each launch as Work, and this turns it into time on a device.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "algorithms/common/footprint.hpp"
#include "problem/conv.hpp"

namespace clconv::core {

struct Work {
  double groups = 1;
  Footprint footprint{};
  double busy_clocks = 0;     // for which one group occupies the busiest pipe of its compute unit
  double waiting_clocks = 0;  // for which it waits besides; other groups on the unit fill this time
  double cache_bytes = 0;     // that all groups together move to and from the last-level cache
  double memory_bytes = 0;    // the distinct bytes among those
  double other_bytes = 0;     // that the plan's other launches bring into the same cache
};

/// The time of the launch, counting its waves of groups, its traffic and the launch itself.
Estimate estimate_of(const Work& work, const DeviceInfo& device);

/// The largest of several bounds on one piece of work, and slightly more where others come close.
double longest_of(std::initializer_list<double> bounds);

/// How many times work of this length must fill the device with work-groups, so that a part of its launch can hold
/// such a round within the device's limit. It is 1 for work within that limit.
int64_t rounds_for(double seconds, const DeviceInfo& device);

/// The bytes of one pass over x, w and y.
double tensor_bytes(const Conv& conv);

/// What a kernel loses that takes images one at a time, where neither their pixels nor their channels are contiguous.
double scattered_image_seconds(const Conv& conv, const DeviceInfo& device);

inline constexpr double kSectorBytes = 32;  // the least that moves to or from the last-level cache
inline constexpr int kVectorBytes = 16;     // the most that a work-item moves in one access
inline constexpr double kLocalBytesPerClock = 128;
inline constexpr double kUnitCacheBytesPerClock = 40;  // between one compute unit and the last-level cache
inline constexpr double kWordBytes = 4;                // of a register, a bank of local memory, and a sum

/// About how long a load from the last-level cache takes.
inline constexpr double kLoadLatencyClocks = 600;

}  // namespace clconv::core
