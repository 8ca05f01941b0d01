#include "algorithms/common/cost_model.hpp"

#include <algorithm>
#include <cmath>

#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

constexpr double kCachedShare = 0.4;  // of the cache: tensors up to this size never miss it
constexpr double kMissRamp = 2;       // the share of bytes that miss, for each further cache that they would fill
constexpr double kMemoryShare = 0.9;  // of its rated speed, which memory sustains

/// Two things that overlap take as long as the longer, and a little more where they are close.
double overlapped(double a, double b) { return std::cbrt(a * a * a + b * b * b); }

double compute_seconds(const Work& work, const DeviceInfo& device) {
  const auto round_clocks = [&](double groups) {
    if (groups == 0) return 0.0;
    const double alone = work.busy_clocks + work.waiting_clocks;
    return overlapped(alone, std::cbrt(groups * groups * groups - 1) * work.busy_clocks);
  };
  const double resident = resident_groups(work.footprint, device);
  const double unit_groups = std::ceil(work.groups / device.compute_units);
  const double full_rounds = std::floor(unit_groups / resident);
  return (full_rounds * round_clocks(resident) + round_clocks(unit_groups - full_rounds * resident)) / device.clock_hz;
}

double traffic_seconds(const Work& work, const DeviceInfo& device) {
  // Small tensors are still in the cache from the layer before.
  const double missed = std::clamp(
      ratio(work.memory_bytes + work.other_bytes, device.cache_bytes) * kMissRamp - kMissRamp * kCachedShare, 0.0, 1.0);
  return std::max(std::max(work.cache_bytes, work.memory_bytes) / device.cache_bytes_per_second,
                  work.memory_bytes * missed / (kMemoryShare * device.memory_bytes_per_second));
}

}  // namespace

Estimate estimate_of(const Work& work, const DeviceInfo& device) {
  const double arithmetic = compute_seconds(work, device), memory = traffic_seconds(work, device);
  return {device.launch_seconds + overlapped(arithmetic, memory), arithmetic, memory, device.launch_seconds};
}

double longest_of(std::initializer_list<double> bounds) {
  double eighth_powers = 0;
  for (const double bound : bounds) {
    const double fourth_power = bound * bound * bound * bound;
    eighth_powers += fourth_power * fourth_power;
  }
  return std::sqrt(std::sqrt(std::sqrt(eighth_powers)));
}

int64_t rounds_for(double seconds, const DeviceInfo& device) {
  constexpr double kMargin = 2, kMostRounds = 1 << 16;
  const double limit = device.launch_limits.seconds;
  return seconds > limit ? static_cast<int64_t>(std::min(std::ceil(kMargin * seconds / limit), kMostRounds)) : 1;
}

double tensor_bytes(const Conv& conv) {
  // Where channels are contiguous, the pixels of x that a stride steps over are never fetched.
  double read_share = 1;
  if (conv.pass != Pass::bwd_data && conv.x.dims[kChannel].stride == 1) {
    for (const Axis& axis : conv.axes) read_share *= std::min(1.0, ratio(axis.filter * axis.window, axis.stride));
  }
  const auto bytes = [](const Tensor& tensor) { return product(tensor.elements(), bytes_of(tensor.type)); };
  return read_share * bytes(conv.x) + bytes(conv.w) + bytes(conv.y);
}

double scattered_image_seconds(const Conv& conv, const DeviceInfo& device) {
  constexpr double kLoneElementBytes = 80;  // as measured: a sector, fetched more than once
  double bytes = 0;
  for (const Tensor* image : {&conv.x, &conv.y}) {
    if (conv.n > 1 && image->order().back() == kOuter) {
      bytes += product(image->elements(), std::min(kLoneElementBytes, product(conv.n, bytes_of(image->type))));
    }
  }
  return bytes / device.cache_bytes_per_second;
}

}  // namespace clconv::core
