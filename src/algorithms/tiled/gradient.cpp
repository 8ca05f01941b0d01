#include "algorithms/tiled/gradient.hpp"

#include <algorithm>
#include <utility>

#include "algorithms/common/input.hpp"
#include "algorithms/common/long_sum.hpp"
#include "algorithms/common/split_sum.hpp"
#include "algorithms/tiled/layer.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::tiled {
namespace {

constexpr double kTileInstructions = 120;   // of a work-item
constexpr double kChangeInstructions = 28;  // that an element of x loses in any prologue, as measured
constexpr double kStagedBytesPerWord = 8;   // of the banks' time
constexpr double kStartLatencies = 3, kTileLatencies = 0.3;
constexpr double kRowWasteElements = 4;  // in the partly read sectors at the ends of a tile's row

}  // namespace

Tensor turned(Tensor tensor) {
  std::swap(tensor.dims[kChannel], tensor.dims[kWidth]);
  return tensor;
}

Tensor Gradient::dy_tensor() const { return dy_is_turned ? turned(conv.y) : conv.y; }

int64_t Gradient::blocks() const {
  return conv.groups * conv.depth().filter * ceil_div(conv.group_k(), tile.k) * ceil_div(conv.group_c(), tile.c);
}

int64_t Gradient::tiles_down() const { return ceil_div(conv.height().out, tile.height); }
int64_t Gradient::tiles_across() const { return ceil_div(conv.width().out, tile.width); }

int64_t Gradient::tiles() const {
  return ceil_div(conv.n, tile.images) * conv.depth().out * tiles_down() * tiles_across();
}

int64_t Gradient::held_registers() const {
  return tiled::held_registers(x, conv.x, group_size) + tiled::held_registers(dy, dy_tensor(), group_size);
}

int64_t Gradient::block_tiles(int splits) const {
  const int64_t most_terms = accurate_terms(conv, truncates) - std::max<int64_t>(lanes - kPlainParts, 0);
  return block_turns(most_terms, tile_terms, ceil_div(tiles(), splits), conv.dynamic);
}

int Gradient::splits(const Footprint& footprint, const DeviceInfo& device) const {
  const int64_t groups = conv.work_groups.value_or(int64_t{device.compute_units} * resident_groups(footprint, device));
  const int64_t most = std::clamp<int64_t>(groups / blocks(), 1, most_splits(conv, conv.w));
  // A dynamic plan may meet more tiles than these.
  return static_cast<int>(conv.dynamic ? most : std::clamp<int64_t>(tiles(), 1, most));
}

Estimate Gradient::estimate(int splits, const Footprint& footprint, Effort multiplying, const Effort& storing,
                            const DeviceInfo& device) const {
  const StagingCost inputs = staging_cost(x, conv.x, group_size, device);
  const StagingCost gradients = staging_cost(dy, dy_tensor(), group_size, device);
  const double turns = product(ceil_div(tiles(), splits));
  multiplying.instructions += inputs.instructions + gradients.instructions + product(kTileInstructions, group_size);
  if (x.change_instructions) multiplying.instructions += product(kChangeInstructions, x.elements());
  multiplying.local_words += product(staged_elements(), bytes_of(x.type)) / kStagedBytesPerWord;
  const double round_trips = kStartLatencies + turns * (kTileLatencies + inputs.round_trips + gradients.round_trips);
  const Work work{
      .groups = product(blocks(), splits),
      .footprint = footprint,
      .waiting_clocks = kLoadLatencyClocks * round_trips,
      .cache_bytes = product(blocks(), tiles(), inputs.bytes + gradients.bytes) * (1 + kRowWasteElements / tile.width) +
                     product(conv.w.elements(), splits, kWordBytes),
      .memory_bytes = tensor_bytes(conv)};
  return launch_estimate(work, multiplying * turns + storing, device);
}

double Gradient::seconds(int splits, const Estimate& first, const DeviceInfo& device) const {
  return first.seconds + split_sum_seconds(conv.w, splits, device);
}

void Gradient::launch(int splits, const Estimate& first, const Stager& stager, KernelBuilder& kernel,
                      const DeviceInfo& device, Recipe& recipe) const {
  require_no(inaccuracy(tile_terms, accurate_terms(conv)));
  const SplitSum split(conv, output_of(conv), splits, recipe);
  describe_window(sliding_correlation_of(split.partial_conv()), kernel);
  kernel.define("TILE_IMAGES", tile.images);
  kernel.define("TILE_H", tile.height);
  kernel.define("TILE_W", tile.width);
  kernel.define("TILE_COLUMNS", tile.k);
  kernel.define("TILE_CHANNELS", tile.c);
  kernel.define("DY_IS_TURNED", dy_is_turned ? 1 : 0);
  const int64_t block = block_tiles(splits);
  kernel.define("BLOCK_TILES", block);
  const bool has_many_blocks = conv.dynamic || ceil_div(tiles(), splits) > (kPlainParts - lanes) * block;
  kernel.define("HAS_MANY_BLOCKS", conv.has_f32_bound && has_many_blocks);
  kernel.define("LOCAL_ELEMENTS", local_elements);
  kernel.size("TILES_H", tiles_down());
  kernel.size("TILES_W", tiles_across());
  kernel.size("TILES", tiles());
  split.describe({splits, true}, kernel);

  stager.patch("x_", x, conv.x, group_size);
  stager.patch("dy_", dy, dy_tensor(), group_size);
  describe_pad_mode(conv.pad_mode, kernel);
  add_prologue(conv, kernel);
  add_output(split.partials(), kernel);
  kernel.launch(recipe, blocks() * splits, static_cast<int>(group_size), first);
  split.finish(device, recipe);
}

}  // namespace clconv::core::tiled
