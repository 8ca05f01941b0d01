// What the few-channel kernels for NVIDIA's tensor cores share. Where a device has none but Path::emulation is on, they
// run on its emulation.
#pragma once

#include <string_view>

#include "algorithms/tiled/layer.hpp"
#include "algorithms/tiled/search.hpp"

namespace clconv::core::tiled {

inline constexpr int kWarp = 32;

class TensorCores {
 public:
  /// Refuses a device without them.
  TensorCores(const Conv& conv, const DeviceInfo& device);

  /// The first word of a configuration.
  std::string_view name() const { return unit_.emulated ? "twin" : "mma"; }

  /// The size of a kernel's `memory` if it uses so many elements itself: an emulation needs more after them.
  int64_t local_elements(int64_t used, int64_t group_size) const;

  /// For which some of the instructions occupy a compute unit.
  double clocks(double instructions) const;

  AsyncCopy copy() const { return async_copy(unit_, device_); }

  /// Sets the parameters of arch/mma.cl.
  void describe(KernelBuilder& kernel, Recipe& recipe) const { core::describe(unit_, kernel, recipe); }

 private:
  const DeviceInfo& device_;
  MatrixUnit unit_;
};

/// A kernel whose work-groups keep their filters in local memory, and each take a share of the tiles.
struct ResidentFilters {
  const Layer& layer;
  Box box;
  int64_t columns = 1;  // of a work-group
  int64_t pitch = 0, elements = 0;
  Footprint footprint;

  /// From a work-group's effort for one tile, the bytes that it reads for one, and how often it waits for them.
  double seconds(const Effort& tile, double bytes, double round_trips, const DeviceInfo& device) const;

  /// Appends the kernel, which already has its own parameters and the source as an argument.
  void launch(int result_vector, KernelBuilder& kernel, const DeviceInfo& device, Recipe& recipe) const;

 private:
  int64_t blocks() const;
  int64_t shares(const DeviceInfo& device) const;
};

}  // namespace clconv::core::tiled
