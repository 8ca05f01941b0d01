#include "algorithms/tiled/spans.hpp"

#include <algorithm>
#include <cmath>

#include "algorithms/common/split_sum.hpp"
#include "algorithms/tiled/patch.hpp"
#include "algorithms/tiled/search.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

constexpr int kSpan = 4;                // pixels, as in spans.cl
constexpr int kMostSums = 160;          // of a work-item
constexpr int64_t kBlockTerms = 16384;  // of one plain f32 sum

struct Tile {
  int images = 1, height = 1, width = kSpan;
  int k = 1, c = 1;
  int item_k = 1, item_taps_h = 1, item_taps_w = 1;
  int strip_height = 1, span_lanes = 1;
  int splits = 1;

  int item_sums() const { return item_k * item_taps_h * item_taps_w; }

  std::string name() const {
    return concat("fma-", images, 'x', height, 'x', width, "-k", k, "-c", c, "-i", item_k, 'x', item_taps_h, 'x',
                  item_taps_w, "-r", strip_height, "-l", span_lanes, splits > 1 ? concat("-split", splits) : "");
  }
};

Tile read_tile(std::string_view config) {
  Tile tile;
  ConfigReader reader(config);
  reader.expect("fma-#x#x#-k#-c#", {&tile.images, &tile.height, &tile.width, &tile.k, &tile.c});
  reader.expect("-i#x#x#", {&tile.item_k, &tile.item_taps_h, &tile.item_taps_w});
  reader.expect("-r#-l#", {&tile.strip_height, &tile.span_lanes});
  reader.accept("-split#", {&tile.splits});
  reader.expect_end();
  return tile;
}

void require_applies(const Conv& conv) {
  require(conv.pass == Pass::bwd_weights, "takes bwd-weights");
  require_tileable(conv);
  require(std::ranges::all_of(conv.axes, [](const Axis& axis) { return axis.upsample == 1; }), "takes no upsampling");
}

/// The input positions that a run of output pixels reads through a run of taps.
int64_t reach(const Axis& axis, int64_t pixels, int64_t taps) {
  return (pixels - 1) * axis.stride + (taps - 1) * axis.dilation + 1;
}

Patch with_pitches(Patch patch) {
  patch.row_pitch = round_up(patch.width, 4);
  patch.plane_pitch = odd_vector_pitch(patch.images * patch.rows * patch.row_pitch);
  return patch;
}

/// The work-items that hold different sums.
int64_t owners_of(const Conv& conv, const Tile& tile) {
  return ceil_div(conv.height().filter, tile.item_taps_h) * ceil_div(conv.width().filter, tile.item_taps_w) *
         (tile.k / tile.item_k) * tile.c;
}

/// What follows from a tile.
class Tiling {
 public:
  Tiling(const Conv& conv, const Tile& tile)
      : conv_(conv),
        tile_(tile),
        x_{.channels = tile.c,
           .images = tile.images,
           .rows = reach(conv.height(), tile.height, round_up(conv.height().filter, tile.item_taps_h)),
           .width = reach(conv.width(), tile.width, round_up(conv.width().filter, tile.item_taps_w))},
        dy_{.channels = tile.k, .images = tile.images, .rows = tile.height, .width = tile.width} {
    x_.read_vectors(conv, conv.x, -conv.width().pad);
    dy_.read_vectors(conv, conv.y, 0);
    x_ = with_pitches(x_);
    dy_ = with_pitches(dy_);
  }

  /// Why the tile's numbers do not suit each other or the layer, or nothing.
  static std::string_view flaw(const Conv& conv, const Tile& tile) {
    if (tile.width % kSpan != 0 || tile.height % tile.strip_height != 0 || tile.k % tile.item_k != 0) {
      return "needs a tile that its strips and work-items divide";
    }
    if (tile.item_taps_w < conv.width().filter && tile.item_taps_w % 4 != 0) {
      return "needs blocks of taps whose width is the filter's or a multiple of 4";
    }
    if (product(tile.item_k, tile.item_taps_h, tile.item_taps_w) > kMostSums || tile.strip_height > 16 ||
        product(reach(conv.height(), tile.strip_height, tile.item_taps_h),
                reach(conv.width(), kSpan, tile.item_taps_w)) > 4096) {
      return "would keep too many values in a work-item";
    }
    if (product(tile.images, tile.height, tile.width, std::max(tile.k, tile.c)) > 1 << 20 ||
        product(owners_of(conv, tile), tile.span_lanes) > 1 << 20) {
      return "has too large a tile";
    }
    return {};
  }

  Footprint footprint() const {
    const int64_t window = std::min<int64_t>(tile_.strip_height, ceil_div(tile_.item_taps_h, conv_.height().stride));
    const int64_t registers =
        tile_.item_sums() + window * tile_.item_k * kSpan + std::min<int64_t>(window_w(), 24) + 36;
    return {static_cast<int>(group_size()), static_cast<int>(registers), local_floats() * 4};
  }

  /// The work-groups of one split.
  int64_t blocks() const {
    return conv_.groups * conv_.depth().filter * ceil_div(conv_.group_k(), tile_.k) *
           ceil_div(conv_.group_c(), tile_.c);
  }

  int64_t tiles() const { return ceil_div(conv_.n, tile_.images) * conv_.depth().out * tiles_down() * tiles_across(); }

  /// Of the first kernel.
  double seconds(int64_t splits, const DeviceInfo& device) const;
  void build(const DeviceInfo& device, Recipe& recipe) const;

 private:
  int64_t group_size() const { return owners_of(conv_, tile_) * tile_.span_lanes; }
  int64_t tiles_down() const { return ceil_div(conv_.height().out, tile_.height); }
  int64_t tiles_across() const { return ceil_div(conv_.width().out, tile_.width); }
  int64_t window_w() const { return round_up(x_.skew + reach(conv_.width(), kSpan, tile_.item_taps_w), 4); }
  int64_t share_pitch() const { return group_size() | 1; }
  int64_t local_floats() const { return std::max(2 * (x_.floats() + dy_.floats()), 16 * share_pitch()); }

  /// That one work-item takes in one tile.
  int64_t item_strips() const {
    return ceil_div(int64_t{tile_.images} * (tile_.height / tile_.strip_height) * (tile_.width / kSpan),
                    tile_.span_lanes);
  }

  void define_layer(KernelBuilder& kernel) const;

  const Conv& conv_;
  Tile tile_;
  Patch x_, dy_;
};

double Tiling::seconds(int64_t splits, const DeviceInfo& device) const {
  const double items = product(group_size()), turns = product(ceil_div(tiles(), splits));
  const double rows = product(std::min<int64_t>(reach(conv_.height(), tile_.strip_height, tile_.item_taps_h),
                                                int64_t{tile_.strip_height} * tile_.item_taps_h));
  const double x_loads = rows * ratio(window_w(), 4), dy_loads = product(tile_.strip_height, tile_.item_k);
  const double strip = product(tile_.strip_height, kSpan, tile_.item_sums()) + x_loads + dy_loads + 30;
  // Strips at the edges go pixel by pixel, and hold up their work-groups.
  const auto edge_share = [](int64_t extent, int64_t unit, int64_t tiles) {
    return extent % unit == 0 ? 0 : ratio(1, tiles);
  };
  const double edge_strips = edge_share(conv_.width().out, kSpan, tiles_across()) +
                             edge_share(conv_.height().out, tile_.strip_height, tiles_down());
  const double strips = product(item_strips()) + edge_strips / tile_.item_k;

  const StagingCost x = staging_cost(x_, conv_.x, group_size()), dy = staging_cost(dy_, conv_.y, group_size());
  const double staging = x.instructions + dy.instructions + 120 * items;
  const double storing = tile_.item_sums() * (3 + 50.0 / tile_.span_lanes);
  // Neighbours that read the same vector take half the time of those that do not.
  const bool shared_x = tile_.k > tile_.item_k;
  const double strip_words = x_loads * (shared_x ? 2.5 : 4) + dy_loads * (shared_x ? 4 : 2.5);
  const double exposed_loads = copies_in_background(conv_, device) ? 2 : turns * (1 + staging / items / 60);
  const Work work{.groups = product(blocks(), splits),
                  .footprint = footprint(),
                  .waiting_clocks = kLoadLatencyClocks * (1 + exposed_loads) + 200 * turns,
                  .cache_bytes = product(blocks(), tiles(), x.bytes + dy.bytes) * (1 + 4.0 / tile_.width) +
                                 product(conv_.w.elements(), splits, 4),
                  .memory_bytes = tensor_bytes(conv_)};
  return issue_bound_seconds(work, turns * (items * strips * strip + staging) + items * storing,
                             turns * (items * strips * strip_words + product(x_.floats() + dy_.floats())), device);
}

void Tiling::define_layer(KernelBuilder& kernel) const {
  kernel.define("GROUPS", conv_.groups);
  kernel.define("GROUP_C", conv_.group_c());
  kernel.define("GROUP_K", conv_.group_k());
  kernel.define("HAS_DEPTH", conv_.rank == 3);
  for (int index = 0; index < 3; ++index) {
    const Axis& axis = conv_.axes.at(index);
    const char letter = "DHW"[index];
    kernel.define(concat("FILTER_", letter), axis.filter);
    kernel.define(concat("STRIDE_", letter), axis.stride);
    kernel.define(concat("DILATION_", letter), axis.dilation);
    kernel.define(concat("PAD_", letter), axis.pad);
  }
}

void Tiling::build(const DeviceInfo& device, Recipe& recipe) const {
  claim(footprint(), device, recipe);
  const SplitSum split(conv_, output_of(conv_), tile_.splits, recipe);
  const int64_t block_tiles = std::max<int64_t>(kBlockTerms / (item_strips() * tile_.strip_height * kSpan), 1);
  const bool long_sums = conv_.dynamic || ceil_div(tiles(), tile_.splits) > 2 * block_tiles;

  KernelBuilder kernel("tiled_spans", conv_);
  define_layer(kernel);
  kernel.define("ITEM_K", tile_.item_k);
  kernel.define("ITEM_TAPS_H", tile_.item_taps_h);
  kernel.define("ITEM_TAPS_W", tile_.item_taps_w);
  kernel.define("STRIP_H", tile_.strip_height);
  kernel.define("BLOCK_TILES", long_sums ? block_tiles : 0);
  kernel.define("LOCAL_FLOATS", local_floats());
  kernel.define("SHARE_PITCH", share_pitch());
  kernel.define("SHARES", std::min<int64_t>(local_floats() / share_pitch(), tile_.item_sums()));
  kernel.size("TILES_H", tiles_down());
  kernel.size("TILES_W", tiles_across());
  kernel.size("TILES", tiles());
  kernel.size("SPLITS", tile_.splits);
  kernel.size("SPLIT_PITCH", split.pitch());
  kernel.cover(product(split.pitch(), tile_.splits));
  define_strides("DW", split.partials().tensor, kernel);

  include_copies(conv_, device, kernel, recipe);
  include_patch("x", x_, conv_.x, group_size(), kernel);
  include_patch("dy", dy_, conv_.y, group_size(), kernel);
  kernel.output(split.partials());
  kernel.include("tiled/spans.cl");
  kernel.launch(recipe, blocks() * tile_.splits, static_cast<int>(group_size()));
  split.finish(device, recipe);
}

/// Offers the tile with as many splits as fill the device.
void offer_tile(const Conv& conv, Tile tile, const DeviceInfo& device, Shortlist& list) {
  if (!Tiling::flaw(conv, tile).empty()) return;
  const Tiling tiling(conv, tile);
  if (!obstacle_to(tiling.footprint(), device).empty()) return;
  tile.splits = filling_splits(conv, tiling.footprint(), tiling.blocks(), tiling.tiles(), device);
  const double seconds = tiling.seconds(tile.splits, device) + split_sum_seconds(conv.w, tile.splits, device);
  list.offer((tile.item_sums() * kMostSums + tile.item_k) * 16 + tile.strip_height, seconds,
             [&] { return tile.name(); });
}

/// Offers each plausible shape of the staged tile.
void offer_shapes(const Conv& conv, Tile tile, const DeviceInfo& device, Shortlist& list) {
  const int64_t height = conv.height().out, width = conv.width().out;
  for (const int tile_width :
       height == 1 ? even_blocks(width, {32, 128, 512}, kSpan) : even_blocks(width, {16, 32, 64}, kSpan)) {
    tile.width = tile_width;
    const int strip = tile.strip_height, spans = tile_width / kSpan;
    const int rows = strip * std::max(tile.span_lanes / spans, 1);
    for (const int tile_height : even_blocks(height, {rows, 2 * rows, 4 * rows}, strip)) {
      tile.height = tile_height;
      const bool whole_image = tile_height >= height && tile_width >= width;
      tile.images =
          whole_image ? even_blocks(conv.n, {2 * tile.span_lanes / (spans * tile_height / strip)}).front() : 1;
      offer_tile(conv, tile, device, list);
    }
  }
}

/// Offers each plausible work-group made of the tile's work-items.
void offer_groups(const Conv& conv, Tile tile, const DeviceInfo& device, Shortlist& list) {
  const int lane = tile.item_k;
  for (const int k : even_blocks(conv.group_k(), {8 * lane, 32 * lane}, lane)) {
    tile.k = k;
    for (const int c : even_blocks(conv.group_c(), {1, 4, 8, 32})) {
      tile.c = c;
      for (const int items : {64, 128, 256, 384}) {
        tile.span_lanes = static_cast<int>(items / owners_of(conv, tile));
        const bool plausible = items > 64 || device.max_group_size < 128 || device.is_cpu;
        if (tile.span_lanes > 0 && plausible) offer_shapes(conv, tile, device, list);
      }
    }
  }
}

std::vector<Candidate> candidates(const Conv& conv, const DeviceInfo& device) {
  require_applies(conv);
  require_narrow(conv);
  const int64_t filter_w = conv.width().filter;
  const int taps_w = filter_w <= 32 ? static_cast<int>(filter_w) : even_blocks(filter_w, {32}, 4).front();
  Shortlist list;
  for (const int taps_h : even_blocks(conv.height().filter, {128 / taps_w, 64 / taps_w})) {
    const int most_k = std::min(kMostSums / (taps_h * taps_w), 8);
    for (const int item_k : even_blocks(conv.group_k(), {most_k, most_k * 2 / 3, most_k / 3})) {
      const int most_rows = std::clamp(450 / (item_k * taps_h * taps_w), 2, 4);
      for (const int rows : even_blocks(conv.height().out, {most_rows, 2})) {
        offer_groups(conv, {.item_k = item_k, .item_taps_h = taps_h, .item_taps_w = taps_w, .strip_height = rows},
                     device, list);
      }
    }
  }
  return list.candidates(device);
}

void build(const Conv& conv, const DeviceInfo& device, std::string_view config, Recipe& recipe) {
  require_applies(conv);
  const Tile tile = read_tile(config);
  const std::string_view flaw = Tiling::flaw(conv, tile);
  require(flaw.empty(), flaw);
  Tiling(conv, tile).build(device, recipe);
}

}  // namespace

const Algorithm kSpans = {"spans", candidates, build};

}  // namespace clconv::core
