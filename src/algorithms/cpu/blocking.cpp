#include "algorithms/cpu/blocking.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "algorithms/common/long_sum.hpp"
#include "algorithms/common/refusal.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::cpu {
namespace {

constexpr int kChannelDigit = 3;

int64_t volume_of(const Digits& digits) { return digits[0] * digits[1] * digits[2] * digits[3]; }

double box_count(const Digits& extents, const Digits& box) {
  double count = 1;
  for (size_t i = 0; i < box.size(); ++i) count *= product(ceil_div(extents[i], box[i]));
  return count;
}

/// The largest box within `capacity` that has the faster digits whole. It cuts the next digit into equal parts, of
/// whole vectors where it can.
Digits box_within(const Digits& extents, int64_t capacity, int channel_multiple) {
  Digits box = {1, 1, 1, 1};
  for (int digit = 0; digit <= kChannelDigit; ++digit) {
    const int64_t extent = std::max<int64_t>(extents[digit], 1);
    if (extent <= capacity) {
      box[digit] = extent;
      capacity /= extent;
      continue;
    }
    const int64_t multiple = digit == kChannelDigit && capacity >= channel_multiple ? channel_multiple : 1;
    box[digit] = even_tile(extent, capacity, multiple);
    break;
  }
  return box;
}

/// A stride of many whole cache lines would keep hitting the same few sets of the cache.
int64_t without_aliasing(int64_t stride) { return stride % 64 == 0 ? stride + 16 : stride; }

bool is_faster(const Dim& dim, const Dim& than) {
  const auto counts = [](const Dim& it) { return it.size > 1 || it.size_varies; };
  return counts(dim) && !dim.stride_varies && (!counts(than) || than.stride_varies || dim.stride < than.stride);
}

/// The clocks of the kernel's parts, as measured on a core with two vector multipliers.
class Planner {
 public:
  Planner(const Correlation& sum, const Tile& tile, Panels panels, int64_t splits, const DeviceInfo& device)
      : sum_(sum),
        tile_(tile),
        panels_(panels),
        splits_(splits),
        device_(device),
        orders_(orders_of(sum, tile, panels)) {
    for (int digit = 0; digit < kChannelDigit; ++digit) {
      rows_[digit] = ceil_div(axis(digit).rows, axis(digit).row_period());
      terms_[digit] = ceil_div(axis(digit).terms, axis(digit).term_period());
    }
    rows_[kChannelDigit] = sum.row_channels();
    terms_[kChannelDigit] = sum.term_channels();
  }

  Blocking best(const Conv& conv) const {
    const Capacity capacity = capacity_of(tile_, device_);
    Blocking best{.estimate = arithmetic_time(std::numeric_limits<double>::infinity())};
    for (const Digits& row_box : boxes(rows_, capacity.rows, sum_.taps_are_rows)) {
      const int64_t panel_floats = round_up(volume_of(row_box), tile_.rows) * tile_.width();
      for (const Digits& term_box : boxes(terms_, capacity.terms, !sum_.taps_are_rows)) {
        Blocking blocking{row_box, term_box, 1, window_of(row_box, term_box)};
        if (window_floats(blocking.window) > product(capacity.window_floats)) continue;
        const int64_t steps = ceil_div(static_cast<int64_t>(box_count(terms_, term_box)), splits_);
        blocking.block_boxes = block_parts(conv, volume_of(term_box), steps);
        const int64_t most_panels = capacity.sum_floats / (blocking.block_boxes > 0 ? 2 : 1) / panel_floats;
        for (int64_t panels = std::min(tile_.across_groups ? 1 : all_panels(), most_panels); panels > 0; panels /= 2) {
          blocking.panels = even_tile(all_panels(), panels);
          estimate(blocking);
          if (blocking.estimate.seconds < best.estimate.seconds) best = blocking;
        }
      }
    }
    require(std::isfinite(best.estimate.seconds), "needs more local memory than the device's ", device_.local_bytes,
            " bytes");
    return best;
  }

 private:
  const CorrelationAxis& axis(int digit) const { return sum_.axes[2 - digit]; }
  int64_t all_panels() const { return ceil_div(tile_.across_groups ? sum_.groups : sum_.columns(), tile_.width()); }

  /// From the largest down to a single element.
  std::vector<Digits> boxes(const Digits& extents, int64_t capacity, bool has_channels) const {
    std::vector<Digits> found;
    for (; capacity > 0; capacity = volume_of(found.back()) * 4 / 5) {
      found.push_back(box_within(extents, capacity, has_channels ? tile_.lanes : 1));
    }
    return found;
  }

  Window window_of(const Digits& rows, const Digits& terms) const {
    Window window{.steps = {1, 1, 1, 1}, .images = (sum_.taps_are_rows ? terms : rows)[kChannelDigit]};
    window.extents[kChannelDigit] = (sum_.taps_are_rows ? rows : terms)[kChannelDigit];
    for (int digit = 0; digit < kChannelDigit; ++digit) {
      const int64_t row_step = rows[digit] > 1 ? axis(digit).phase_row_step() : 0;
      const int64_t term_step = terms[digit] > 1 ? std::abs(axis(digit).phase_term_step()) : 0;
      window.steps[digit] = std::max<int64_t>(std::gcd(row_step, term_step), 1);
      const int64_t reach = (rows[digit] - 1) * row_step + (terms[digit] - 1) * term_step;
      window.extents[digit] = std::min(reach / window.steps[digit] + 1, kHopelessExtent);
    }
    int64_t stride = 1;
    for (const int digit : orders_.window ? std::array{3, 0, 1, 2} : std::array{0, 1, 2, 3}) {
      window.strides[digit] = stride;
      stride = std::min(stride * window.extents[digit], kHopelessExtent);
      if (!tile_.across_groups) stride = without_aliasing(stride);
    }
    window.image_stride = stride;
    return window;
  }

  double window_floats(const Window& window) const {
    return product(window.image_stride, window.images, tile_.across_groups ? tile_.width() : 1);
  }

  /// Of moving one vector of lanes between a tensor and local memory, in runs of `run` elements.
  double lanes_clocks(const Value& lane_stride, int64_t run) const {
    if (lane_stride.value == 1) return kVectorCopyClocks + ratio(kRunClocks, run);
    return kVectorCopyClocks + ratio(kRunClocks, run) +
           std::min(kTransposeClocks * ratio(round_up(run, tile_.lanes), run), 1.0 * tile_.lanes);
  }

  double window_clocks(const Window& window) const {
    const double elements = product(volume_of(window.extents), window.images);
    const int64_t run = window.extents[orders_.window ? kChannelDigit : 0];
    if (tile_.across_groups) return elements * tile_.vectors * lanes_clocks(sum_.source.group_stride, run);
    if (!orders_.window && window.steps[0] > 1) return elements * (1 + ratio(kRunClocks, run));
    return elements / product(run) * (kRunClocks + product(ceil_div(run, tile_.lanes), kVectorCopyClocks));
  }

  /// The longest run of a box in a packed tensor.
  static int64_t run_of(const Digits& box, bool channel_first) {
    return channel_first ? box[kChannelDigit] : volume_of(box);
  }

  /// Of bringing one vector of a panel to the core.
  double factor_clocks(const Digits& term_box) const {
    if (panels_ == Panels::prepared) return kStreamedFloatClocks * tile_.lanes;
    const Value lane_stride = tile_.across_groups ? sum_.factor.group_stride : stride_of(sum_.factor.dims[kOuter]);
    return lanes_clocks(lane_stride, run_of(term_box, orders_.terms));
  }

  /// Of one vector of sums. A shuffled one is stored lane by lane.
  double store_clocks(const Digits& row_box) const {
    if (sum_.shuffle.is_present()) return kLoneStoreClocks * tile_.lanes;
    return lanes_clocks(stride_of(sum_.result.dims[kChannel]), run_of(row_box, orders_.rows));
  }

  void estimate(Blocking& blocking) const {
    const double row_boxes = box_count(rows_, blocking.row_box), term_boxes = box_count(terms_, blocking.term_box);
    const int64_t blocks = ceil_div(all_panels(), blocking.panels);
    const double tasks = row_boxes * product(blocks, sum_.phases(), tile_.across_groups ? sum_.columns() : sum_.groups);

    // The average task, and its average step.
    const double rows = product(sum_.phase_rows()) / std::max(row_boxes, 1.0), panels = ratio(all_panels(), blocks);
    const double steps = std::ceil(term_boxes / product(splits_));
    const double terms = sum_.mean_terms() / std::max(term_boxes, 1.0);
    const double tiles = std::ceil(rows / tile_.rows), sums = tile_.rows * tile_.vectors;
    const double loads = tile_.vectors + (tile_.across_groups ? sums : tile_.rows);
    const double term_clocks =
        std::max({sums * device_.vector_floats / device_.unit_fmas, loads * kLoadClocks, kFmaLatencyClocks});
    const double panel = terms * tile_.vectors * factor_clocks(blocking.term_box) +
                         tiles * (terms * term_clocks + kTileClocks + kSumClocks * sums);
    const double store = rows * panels * tile_.vectors * store_clocks(blocking.row_box);
    const double task = kStepClocks + kRowClocks * rows + store +
                        steps * (kStepClocks + window_clocks(blocking.window) + panels * panel);

    // Cores never finish together, so large tasks cost a little more than their share.
    const double rounds = std::ceil(tasks * product(splits_) / device_.compute_units) + kStragglerRounds;
    blocking.tasks = static_cast<int64_t>(tasks);
    blocking.estimate = launch_time(device_.launch_seconds) + arithmetic_time(rounds * task / device_.clock_hz);
  }

  static constexpr int64_t kHopelessExtent = 1 << 24;  // fits no local memory, and keeps products from overflowing
  static constexpr double kVectorCopyClocks = 5, kRunClocks = 6, kTileClocks = 25, kStepClocks = 500;
  static constexpr double kTransposeClocks = 3;         // for a vector of a square that is turned
  static constexpr double kLoneStoreClocks = 2;         // for one value, with its epilogue
  static constexpr double kStreamedFloatClocks = 0.25;  // of a prepared panel, from beyond the core's own caches
  static constexpr double kLoadClocks = 0.6, kFmaLatencyClocks = 4, kSumClocks = 2, kRowClocks = 2;
  static constexpr double kStragglerRounds = 0.1;

  const Correlation& sum_;
  Tile tile_;
  Panels panels_;
  int64_t splits_;
  const DeviceInfo& device_;
  Orders orders_;
  Digits rows_{}, terms_{};  // of the largest phase
};

}  // namespace

Capacity capacity_of(const Tile& tile, const DeviceInfo& device) {
  constexpr int64_t kMostBytes = 512 << 10;  // what a core's second-level cache keeps beside the streaming tensors
  const int64_t floats = std::min(device.local_bytes, kMostBytes) / 4;
  return {.window_floats = floats / 4,
          .sum_floats = floats / 2,
          .rows = floats / 32,
          .terms = std::min(floats / 8 / tile.width(), floats / 128)};
}

Orders orders_of(const Correlation& sum, const Tile& tile, Panels panels) {
  const auto &source = sum.source.dims, &factor = sum.factor.dims, &result = sum.result.dims;
  const bool has_phases = std::ranges::any_of(sum.axes, [](const auto& axis) { return axis.term_period() > 1; });
  return {.rows = is_faster(result[kOuter], result[kWidth]),
          .terms = panels == Panels::copied &&
                   (is_faster(factor[kChannel], factor[kWidth]) || (has_phases && !sum.taps_are_rows)),
          .window = !tile.across_groups && is_faster(source[sum.taps_are_rows ? kOuter : kChannel], source[kWidth])};
}

Blocking best_blocking(const Conv& conv, const Correlation& sum, const Tile& tile, Panels panels, int64_t splits,
                       const DeviceInfo& device) {
  return Planner(sum, tile, panels, splits, device).best(conv);
}

}  // namespace clconv::core::cpu
