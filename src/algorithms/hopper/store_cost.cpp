#include "algorithms/hopper/store_cost.hpp"

#include <algorithm>
#include <numeric>

#include "algorithms/common/cost_model.hpp"
#include "algorithms/hopper/boxes.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::hopper {
namespace {

// Set from measurements; docs/performance.md says how.
constexpr double kStoreClocks = 440;
constexpr double kBoxRowClocks = 3, kElementRowClocks = 6.5, kPairRowClocks = 7.1, kSpreadRowClocks = 13;
constexpr double kVectorShare = 0.5;                          // of an element's, that those of a vector spend together
constexpr double kFoldClocks = 600, kFoldRowClocks = 10;      // more, for a part that meets a padding mode
constexpr double kTopsRowClocks = 2.7, kAsideRowClocks = 18;  // to set a sum aside in local memory, and in private
constexpr double kRunRowClocks = 0.91;     // of the copy engine, for one channel of a run of the result
constexpr double kPartialRunClocks = 2.8;  // more, if that ends within a sector
constexpr double kRunByteClocks = 0.73;    // to stage each byte of a column
constexpr double kConflictClocks = 0.32;   // more, for each other row that meets it in a bank

// Of scattered elements, over those whose columns are neighbours.
constexpr double kPlanarCost = 2.5, kShortRunCost = 17, kStridedCost = 2.4;
constexpr double kScatteredTapCost = 6.6, kSpreadColumnsCost = 2;

/// On average. A work-group with few tiles cannot make up for a slow one.
double fold_clocks(const Job& job, const Layout& layout, double waves) {
  if (!job.fold.is_present()) return 0;
  double inner = 1;
  for (int index = 0; index < 3; ++index) inner *= job.fold.axes[index].inner_share(layout.boxes[2 - index]);
  return (1 - inner + inner / waves) * (kFoldClocks + kFoldRowClocks * layout.part_rows);
}

/// The copy engine takes a run of each channel at a time. Those with no swizzle may meet in the banks of local memory.
double runs_clocks(const Job& job, const Layout& layout) {
  const int rows = layout.config.run_rows, element = bytes_of(job.sum.result.type), bytes = rows * element;
  const int conflicts = kRunBytes % bytes == 0 ? 1 : std::gcd(bytes / kVectorBytes, kRowGroup);
  const double sector_ends = bytes % static_cast<int>(kSectorBytes) == 0 ? 0 : kPartialRunClocks;
  const double run_clocks = (kRunRowClocks + sector_ends) * kPartColumns / rows;
  return (kRunByteClocks * element + kConflictClocks * element * (conflicts - 1) + run_clocks) *
         layout.config.warpgroups();
}

/// Unless it is channels-last or split, a result is written in runs of the box's width, or with a stride not even that.
double scatter_of(const Job& job, const Layout& layout) {
  const Correlation& sum = job.sum;
  const Config& config = layout.config;
  const Shuffle& shuffle = sum.shuffle;
  const bool lies_along_columns = sum.result.dims[kChannel].stride == 1 || shuffle.deals_result();
  if (config.stored_splits() > 1) return 1;
  if (sum.taps_are_rows) return sum.result.dims[kOuter].stride == 1 ? 1 : kScatteredTapCost;
  if (lies_along_columns) return config.spreads ? kSpreadColumnsCost : 1;

  AxisValues periods{};
  std::ranges::transform(sum.axes, periods.begin(), &CorrelationAxis::row_period);
  const bool is_strided = periods[sum.axes[2].rows == 1 ? 1 : 2] * config.halves() > 1 && !config.stores_pairs;
  const bool skips_subpixels = shuffle.is_in(Pass::fwd) && job.result_vector < shuffle.side;
  return kPlanarCost + kShortRunCost / product(planar_run(sum.result, config.box, periods)) +
         (is_strided || skips_subpixels ? kStridedCost : 0);
}

double store_clocks(const Job& job, const Layout& layout) {
  const Config& config = layout.config;
  const Shuffle& shuffle = job.sum.shuffle;
  if (config.run_rows > 0) return kStoreClocks + runs_clocks(job, layout) * layout.part_rows;
  if (layout.stores_boxes) {
    const double boxes = shuffle.deals_result() ? ratio(kPartColumns, shuffle.run) : config.halves();
    return kStoreClocks + (kBoxRowClocks + kCopyPixelClocks * (boxes - 1)) * layout.part_rows;
  }
  const double row_clocks = config.spreads ? kSpreadRowClocks / config.splits
                            : config.stores_pairs
                                ? kPairRowClocks
                                : kElementRowClocks * (1 - kVectorShare + kVectorShare / job.result_vector);
  return kStoreClocks + row_clocks * layout.part_rows * config.warpgroups() * scatter_of(job, layout);
}

/// For all the times that a tile's sums are set aside.
double aside_clocks(const Layout& layout) {
  if (layout.block_steps == 0) return 0;
  const double times = ratio(layout.steps, layout.block_steps * layout.config.splits);
  return times * layout.part_rows * layout.config.warpgroups() *
         (layout.tops_bytes > 0 ? kTopsRowClocks : kAsideRowClocks);
}

}  // namespace

double ending_clocks(const Job& job, const Layout& layout, double waves) {
  return store_clocks(job, layout) + aside_clocks(layout) + fold_clocks(job, layout, waves) +
         (layout.config.joins ? join_clocks(layout.joints(), layout.config.warpgroups()) : 0);
}

}  // namespace clconv::core::hopper
