#include "algorithms/tiled/tiled.hpp"

#include <algorithm>
#include <cstdlib>

#include "algorithms/tiled/patch.hpp"
#include "algorithms/tiled/search.hpp"
#include "algorithms/tiled/window.hpp"

namespace clconv::core {
namespace {

constexpr int64_t kMostTerms = 32768;  // of one plain f32 sum
constexpr int64_t kMostSums = 128;     // of a work-item
constexpr double kMostUnrolledFmas = 1400;

struct Tile {
  int images = 1, height = 1, width = 1;
  int columns = 1, channels = 1;
  int item_height = 1, item_columns = 1;
  int slices = 1;

  std::string name() const {
    return concat("fma-", images, 'x', height, 'x', width, "-k", columns, "-c", channels, "-i", item_height, 'x',
                  item_columns, slices > 1 ? concat("-s", slices) : "");
  }
};

Tile read_tile(std::string_view config) {
  Tile tile;
  ConfigReader reader(config);
  reader.expect("fma-#x#x#", {&tile.images, &tile.height, &tile.width});
  reader.expect("-k#-c#-i#x#", {&tile.columns, &tile.channels, &tile.item_height, &tile.item_columns});
  reader.accept("-s#", {&tile.slices});
  reader.expect_end();
  return tile;
}

/// The problem as every tile sees it.
struct Layer {
  explicit Layer(const Conv& problem)
      : conv(problem),
        sum(correlation_of(conv)),
        source(conv.pass == Pass::fwd ? conv.x : conv.y),
        down(sum.axes[1]),
        across(sum.axes[2]) {
    require(conv.pass != Pass::bwd_weights, "takes fwd and bwd-data");
    require_tileable(conv);
    require(sum.phase_terms() <= kMostTerms, "takes sums of at most ", kMostTerms, " terms");
  }

  const Conv& conv;
  Correlation sum;
  const Tensor& source;
  Window down, across;

  /// A one-dimensional image is cut into pieces, which stand in for a tile's rows.
  bool folded() const { return conv.rank == 1; }
  int64_t taps_h() const { return sum.axes[1].terms; }
  int64_t taps_w() const { return sum.axes[2].terms; }
  int64_t slot_step() const { return sum.axes[2].divisor == 1 ? std::abs(sum.axes[2].term_step) : 1; }
  int64_t visited_slots() const { return ceil_div(across.slots(across.period), slot_step()); }
};

/// What follows from a tile.
class Tiling {
 public:
  Tiling(const Layer& layer, const Tile& tile) : layer_(layer), tile_(tile), patch_(source_patch()) {}

  /// Why the tile's numbers do not suit each other or the layer, or nothing.
  static std::string_view flaw(const Layer& layer, const Tile& tile) {
    if (tile.width % layer.across.period != 0 || tile.item_height % layer.down.period != 0) {
      return "needs a tile whose width and work-item height are multiples of the stride";
    }
    if (tile.height % tile.item_height != 0 || tile.columns % tile.item_columns != 0 || tile.slices > tile.channels) {
      return "needs a tile that its work-items divide";
    }
    if (product(tile.item_height, tile.item_columns, layer.across.period) > kMostSums ||
        product(tile.item_columns, layer.taps_h()) > 256 || layer.down.slots(tile.item_height) > 256) {
      return "would keep too many values in a work-item";
    }
    if (product(tile.images, tile.height, tile.width, tile.columns, tile.slices) > 1 << 18)
      return "has too large a tile";
    return {};
  }

  Footprint footprint() const {
    const int64_t window = std::min(layer_.down.slots(tile_.item_height), tile_.item_height * layer_.taps_h());
    const int64_t registers = item_sums() + std::min<int64_t>(window, 32) + 40;
    return {static_cast<int>(group_size()), static_cast<int>(registers), local_floats() * 4};
  }

  double seconds(const DeviceInfo& device) const;
  void build(const DeviceInfo& device, Recipe& recipe) const;

 private:
  int64_t lanes_across() const { return tile_.width / layer_.across.period; }
  int64_t column_lanes() const { return tile_.columns / tile_.item_columns; }
  int64_t band_items() const { return lanes_across() * column_lanes() * tile_.slices; }
  int64_t group_size() const { return band_items() * (tile_.height / tile_.item_height) * tile_.images; }
  int64_t item_sums() const { return layer_.across.period * tile_.item_height * tile_.item_columns; }
  int64_t run_pitch() const { return odd_vector_pitch(layer_.taps_h() * tile_.item_columns); }
  int64_t chunks() const { return ceil_div(layer_.sum.term_channels(), tile_.channels); }
  int64_t tiles_down() const { return layer_.folded() ? 1 : ceil_div(layer_.sum.axes[1].rows, tile_.height); }

  int64_t tiles_across() const {
    return ceil_div(layer_.sum.axes[2].rows, int64_t{tile_.width} * (layer_.folded() ? tile_.height : 1));
  }

  int64_t groups() const {
    return ceil_div(layer_.conv.n, tile_.images) * layer_.sum.axes[0].rows * tiles_down() * tiles_across() *
           layer_.conv.groups * ceil_div(layer_.sum.columns(), tile_.columns);
  }

  /// Of one work-item for one source channel.
  double channel_fmas() const {
    const auto& axes = layer_.sum.axes;
    return product(item_sums(), layer_.taps_h(), layer_.taps_w()) / product(axes[1].divisor, axes[2].divisor);
  }

  int64_t local_floats() const {
    const int64_t stage =
        round_up(patch_.floats(), 4) + tile_.channels * column_lanes() * layer_.taps_w() * run_pitch();
    const int64_t stages = chunks() * layer_.sum.axes[0].terms > 1 ? 2 : 1;
    return std::max(stages * stage, tile_.slices > 1 ? group_size() * item_sums() / tile_.item_columns : 0);
  }

  Patch source_patch() const;
  int result_vector() const;
  void define_layer(KernelBuilder& kernel) const;

  const Layer& layer_;
  Tile tile_;
  Patch patch_;
};

Patch Tiling::source_patch() const {
  const Window& across = layer_.across;
  Patch patch{.channels = tile_.channels,
              .images = tile_.images,
              .rows = layer_.down.slots(tile_.height),
              .width = round_up(across.slots(tile_.width), across.advance),
              .piles = across.advance,
              .fold = layer_.folded() ? lanes_across() * across.advance : 0};
  if (across.advance == 1 && lanes_across() % 4 == 0) patch.read_vectors(layer_.conv, layer_.source, across.first_slot);
  patch.row_pitch = patch.width;
  patch.plane_pitch = patch.images * patch.rows * patch.row_pitch;
  // A slice's banks start where those of the slice before it end.
  if (tile_.slices > 1) patch.plane_pitch += (lanes_across() + 31 * patch.plane_pitch) % 32;
  return patch;
}

int Tiling::result_vector() const {
  const Conv& conv = layer_.conv;
  int vector = 16 / bytes_of(conv.result().type);
  while (vector > 1 &&
         (tile_.item_columns % vector != 0 || layer_.sum.columns() % vector != 0 ||
          !has_vectors(conv, conv.result(), kChannel, vector) || !has_vectors(conv, conv.residual, kChannel, vector))) {
    vector /= 2;
  }
  return vector;
}

double Tiling::seconds(const DeviceInfo& device) const {
  const Conv& conv = layer_.conv;
  const double items = product(group_size());
  const double steps = ratio(chunks() * layer_.sum.axes[0].terms, layer_.sum.axes[0].divisor);
  const double turns = steps * product(ceil_div(tile_.channels, tile_.slices));
  const double slots = product(layer_.visited_slots());
  const double window_loads =
      slots * product(std::min(layer_.down.slots(tile_.item_height), tile_.item_height * layer_.taps_h()));
  const double filter_loads = product(layer_.taps_w(), ceil_div(layer_.taps_h() * tile_.item_columns, 4));
  const double loop = channel_fmas() <= kMostUnrolledFmas ? 8 : 8 + slots * product(6 + 4 * layer_.across.period);

  const StagingCost source = staging_cost(patch_, layer_.source, group_size());
  const double weights = product(tile_.channels, tile_.columns, layer_.taps_h(), layer_.taps_w());
  const double staging = source.instructions + weights * (2 + 25.0 / tile_.item_columns) + 40 * items;
  const double storing = product(item_sums(), 8 + 3 * (tile_.slices - 1)) + 150;
  const double instructions =
      items * (turns * (channel_fmas() + window_loads + filter_loads + loop) + storing) + steps * staging;

  const double conflicts = band_items() % device.wave_size == 0 ? 1 : 1 + std::min(32 / product(band_items()), 8.0);
  const double local_words =
      items * turns * (window_loads * conflicts + 2 * filter_loads) + steps * (product(patch_.floats()) + 4 * weights);
  const double result_bytes = product(conv.result().elements(), bytes_of(conv.result().type));
  const double exposed_loads = copies_in_background(conv, device) ? 2 : steps * (1 + staging / items / 60);
  const Work work{.groups = product(groups()),
                  .footprint = footprint(),
                  .waiting_clocks = kLoadLatencyClocks * (1 + exposed_loads) + 150 * steps,
                  .cache_bytes = product(groups(), steps, source.bytes + 4 * weights) +
                                 result_bytes * (1 + 8 / product(tile_.width)),
                  .memory_bytes = tensor_bytes(conv)};
  return issue_bound_seconds(work, instructions, local_words, device);
}

void Tiling::define_layer(KernelBuilder& kernel) const {
  const Conv& conv = layer_.conv;
  const Correlation& sum = layer_.sum;
  kernel.define("GROUPS", conv.groups);
  kernel.define("COLUMNS", sum.columns());
  kernel.define("TERM_CHANNELS", sum.term_channels());
  kernel.define("HAS_DEPTH", conv.rank == 3);
  define_depth(sum.axes[0], kernel);
  layer_.down.define("_H", kernel);
  layer_.across.define("_W", kernel);
  define_factor(sum, kernel);
  define_extents("RESULT", conv.result(), kernel);
  define_strides("RESULT", conv.result(), kernel);
  define_strides("RESIDUAL", conv.residual, kernel);
}

void Tiling::build(const DeviceInfo& device, Recipe& recipe) const {
  const Conv& conv = layer_.conv;
  claim(footprint(), device, recipe);
  KernelBuilder kernel("tiled_correlate", conv);
  define_layer(kernel);
  kernel.define("TILE_IMAGES", tile_.images);
  kernel.define("TILE_H", tile_.height);
  kernel.define("TILE_W", tile_.width);
  kernel.define("TILE_COLUMNS", tile_.columns);
  kernel.define("ITEM_H", tile_.item_height);
  kernel.define("ITEM_COLUMNS", tile_.item_columns);
  kernel.define("SLICES", tile_.slices);
  kernel.define("SLOTS_H", layer_.down.slots(tile_.item_height));
  kernel.define("SLOTS_W", layer_.across.slots(layer_.across.period));
  kernel.define("SLOT_STEP", layer_.slot_step());
  kernel.define("SLOT_UNROLL", channel_fmas() <= kMostUnrolledFmas && !device.is_cpu ? layer_.visited_slots() : 1);
  kernel.define("RUN_PITCH", run_pitch());
  kernel.define("LOCAL_FLOATS", local_floats());
  kernel.size("TILES_H", tiles_down());
  kernel.size("TILES_W", tiles_across());

  include_copies(conv, device, kernel, recipe);
  include_patch("source", patch_, layer_.source, group_size(), kernel);
  kernel.buffer(conv.w);
  kernel.output(output_of(conv), result_vector());
  kernel.include("tiled/correlate.cl");
  kernel.launch(recipe, groups(), static_cast<int>(group_size()));
}

/// Offers the tile with each plausible number of slices and of staged channels.
void offer_chunks(const Layer& layer, Tile tile, const DeviceInfo& device, Shortlist& list) {
  const int64_t channels = layer.sum.term_channels();
  for (const int slices : {1, 2, 4, 8}) {
    if (slices > 1 && channels < int64_t{slices} * 4) break;
    tile.slices = slices;
    for (const int chunk : even_blocks(channels, {1, 4, 8}, slices)) {
      tile.channels = chunk;
      if (!Tiling::flaw(layer, tile).empty()) return;
      const Tiling tiling(layer, tile);
      const Footprint footprint = tiling.footprint();
      if (footprint.group_size > 512) return;
      if (!obstacle_to(footprint, device).empty()) break;
      list.offer(tile.item_height * kMostSums + tile.item_columns, tiling.seconds(device), [&] { return tile.name(); });
    }
  }
}

/// Offers each plausible work-group made of the tile's work-items.
void offer_groups(const Layer& layer, Tile tile, const DeviceInfo& device, Shortlist& list) {
  const int period = static_cast<int>(layer.across.period);
  const int64_t width = layer.sum.axes[2].rows;
  std::vector<int> widths = even_blocks(width, {16 * period, 32 * period, 64 * period}, period);
  if (width > int64_t{32} * period && std::ranges::count(widths, 32 * period) == 0) widths.push_back(32 * period);

  for (const int tile_width : widths) {
    tile.width = tile_width;
    const int64_t height = layer.folded() ? ceil_div(width, tile_width) : layer.sum.axes[1].rows;
    const int band = tile.item_height, lane = tile.item_columns;
    for (const int tile_height : even_blocks(height, {band, 2 * band, 4 * band, 8 * band}, band)) {
      tile.height = tile_height;
      for (const int columns : even_blocks(layer.sum.columns(), {lane, 2 * lane, 4 * lane, 8 * lane}, lane)) {
        tile.columns = columns;
        const int items = tile_width / period * (tile_height / band) * (columns / lane);
        const bool whole_image = tile_height >= height && tile_width >= width;
        tile.images = whole_image ? even_blocks(layer.conv.n, {128 / items}).front() : 1;
        offer_chunks(layer, tile, device, list);
      }
    }
  }
}

std::vector<Candidate> candidates(const Conv& conv, const DeviceInfo& device) {
  const Layer layer(conv);
  require_narrow(conv);
  const int64_t height = layer.folded() ? ceil_div(layer.sum.axes[2].rows, 32) : layer.sum.axes[1].rows;
  Shortlist list;
  for (const int item_columns : even_blocks(layer.sum.columns(), {8, 4, 1})) {
    const int most = static_cast<int>(std::min<int64_t>(96 / (item_columns * layer.across.period), 32));
    if (item_columns == 1 && layer.sum.columns() > 4 && layer.across.period <= 4) continue;
    for (const int item_height : even_blocks(height, {most, most * 2 / 3, most / 2, most / 3}, layer.down.period)) {
      offer_groups(layer, {.item_height = item_height, .item_columns = item_columns}, device, list);
    }
  }
  return list.candidates(device);
}

void build(const Conv& conv, const DeviceInfo& device, std::string_view config, Recipe& recipe) {
  const Layer layer(conv);
  const Tile tile = read_tile(config);
  const std::string_view flaw = Tiling::flaw(layer, tile);
  require(flaw.empty(), flaw);
  Tiling(layer, tile).build(device, recipe);
}

}  // namespace

const Algorithm kTiled = {"tiled", candidates, build};

}  // namespace clconv::core
