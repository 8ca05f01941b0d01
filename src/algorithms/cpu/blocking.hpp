// How the CPU kernel cuts a correlation into tasks, and a task into steps that fit a core's cache.
#pragma once

#include <array>

#include "algorithms/common/correlation.hpp"
#include "device/device_info.hpp"

namespace clconv::core::cpu {

/// The sums that stay in registers: `rows` x `vectors` vectors of `lanes` floats.
struct Tile {
  int lanes = 0, rows = 0, vectors = 0;
  bool across_groups = false;  // a vector's lanes are groups, and not columns of one group

  int width() const { return lanes * vectors; }
};

/// The sizes of the kernel's local arrays, which depend on no size of the problem.
struct Capacity {
  int64_t window_floats = 0, sum_floats = 0, rows = 0, terms = 0;
};

Capacity capacity_of(const Tile& tile, const DeviceInfo& device);

/// Whether each call copies the factor's panels, or reads those of a prepared filter.
enum class Panels { copied, prepared };

/// w, h, d and channel.
using Digits = std::array<int64_t, 4>;

/// Which tensors are walked with the channel digit fastest.
struct Orders {
  bool rows = false, terms = false, window = false;
};

Orders orders_of(const Correlation& sum, const Tile& tile, Panels panels);

/// The layout of the source's window in local memory; see cpu/window.cl.
struct Window {
  Digits steps{}, extents{}, strides{};
  int64_t image_stride = 0, images = 0;
};

struct Blocking {
  Digits row_box{}, term_box{};
  int64_t panels = 1;  // of a task
  Window window{};
  int64_t tasks = 0;        // of one split
  int64_t block_boxes = 0;  // of terms, after which the sums are set aside; or 0
  Estimate estimate{};      // its traffic is counted among a core's clocks
};

/// The fastest by the cost model.
Blocking best_blocking(const Conv& conv, const Correlation& sum, const Tile& tile, Panels panels, int64_t splits,
                       const DeviceInfo& device);

}  // namespace clconv::core::cpu
