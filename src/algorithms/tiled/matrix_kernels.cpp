#include "algorithms/tiled/matrix_kernels.hpp"

#include <algorithm>

#include "algorithms/common/cost_model.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::tiled {
namespace {

constexpr int64_t kFilterLoadsInFlight = 32;
constexpr double kStartInstructions = 200, kStartLatencies = 2;  // of a work-item
constexpr double kWeightInstructions = 6, kWeightStoreWords = 4;

}  // namespace

int64_t with_mailboxes(int64_t used, int64_t group_size, const MatrixCores& cores) {
  return used + group_size * cores.mailbox_bytes() / bytes_of(cores.instruction().type);
}

int64_t ResidentFilters::blocks() const { return layer.conv.groups * ceil_div(layer.sum.columns(), columns); }

int64_t ResidentFilters::shares(const DeviceInfo& device) const {
  const int64_t slots = int64_t{device.compute_units} * resident_groups(footprint, device);
  return std::min(layer.tiles(box), std::max<int64_t>(slots / blocks(), 1));
}

Estimate ResidentFilters::estimate(const Effort& tile, double bytes, double round_trips,
                                   const DeviceInfo& device) const {
  const Conv& conv = layer.conv;
  const int64_t tiles = layer.tiles(box), sharers = std::max<int64_t>(shares(device), 1);
  const double turns = product(ceil_div(tiles, sharers));
  const double weights = product(columns, layer.sum.term_channels(), conv.taps());
  const Effort filters{.instructions = kWeightInstructions * weights + kStartInstructions * footprint.group_size,
                       .local_words = kWeightStoreWords * weights};
  const double filter_trips = kStartLatencies + weights / footprint.group_size / kFilterLoadsInFlight;
  const Work work{
      .groups = product(blocks(), sharers),
      .footprint = footprint,
      .waiting_clocks = kLoadLatencyClocks * (filter_trips + turns * round_trips),
      .cache_bytes = product(blocks(), product(tiles, bytes) + product(sharers, weights, bytes_of(conv.w.type))) +
                     product(conv.result().elements(), bytes_of(conv.result().type)),
      .memory_bytes = tensor_bytes(conv)};
  return launch_estimate(work, tile * turns + filters, device);
}

void ResidentFilters::launch(int result_vector, const Estimate& expected, KernelBuilder& kernel,
                             const DeviceInfo& device, Recipe& recipe) const {
  claim_unrolled(footprint, device, recipe);
  const bool forward = layer.conv.pass == Pass::fwd;
  const int64_t batch = std::min(forward ? columns : layer.sum.term_channels(), kFilterLoadsInFlight);
  kernel.define("IS_FORWARD", forward ? 1 : 0);
  kernel.define("TILE_COLUMNS", columns);
  kernel.define("FILTER_PITCH", pitch);
  kernel.define("FILTER_ELEMENTS", elements);
  kernel.define("FILTER_BATCH", batch);
  kernel.define("FILTER_UNROLL", device.is_cpu ? 1 : std::min<int64_t>(kFilterLoadsInFlight / batch, 8));
  kernel.size("TILES", layer.tiles(box));
  const int64_t sharers = std::min(layer.tiles(box), shares(device) * rounds_for(expected.seconds, device));
  kernel.size("SHARES", sharers);
  layer.describe(box, result_vector, kernel);
  kernel.launch(recipe, blocks() * sharers, footprint.group_size, expected);
}

}  // namespace clconv::core::tiled
