#include <algorithm>

#include "algorithms/common/long_sum.hpp"
#include "algorithms/tiled/algorithms.hpp"
#include "algorithms/tiled/gradient.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace tiled {
namespace {

constexpr int kBaseRegisters = 36;  // of a work-item, for addresses and counters
constexpr int kSpan = 4;            // pixels, as in spans.cl
constexpr int kMostSums = 160;      // of a work-item
constexpr int kMostStripRows = 16;

constexpr double kStripInstructions = 30;                    // besides its products and loads
constexpr double kSumInstructions = 3;                       // for a work-item's share of a weight
constexpr double kWeightInstructions = 50;                   // to store one
constexpr double kOwnLoadWords = 4, kSharedLoadWords = 2.5;  // of a vector that one lane reads, or its neighbours too

struct Tile : GradientTile {
  int item_k = 1, taps_h = 1, taps_w = 1;  // of a work-item
  int strip_height = 1, span_lanes = 1;
  int splits = 1;

  int sums() const { return item_k * taps_h * taps_w; }

  /// That one work-item takes in one tile.
  int64_t item_strips() const {
    return ceil_div(int64_t{images} * (height / strip_height) * (width / kSpan), span_lanes);
  }
};

void spell(IdCodec& id, Tile& tile) {
  id.numbers("fma-#x#x#-k#-c#", {&tile.images, &tile.height, &tile.width, &tile.k, &tile.c});
  id.numbers("-i#x#x#-r#-l#", {&tile.item_k, &tile.taps_h, &tile.taps_w, &tile.strip_height, &tile.span_lanes});
  id.unless_one("-split#", tile.splits);
}

Patch with_pitches(Patch patch) {
  patch.row_pitch = round_up(patch.width, 4);
  patch.plane_pitch = odd_vector_pitch(patch.images * patch.rows * patch.row_pitch, patch.type);
  return patch;
}

int64_t share_pitch(const Gradient& gradient) { return gradient.group_size / 2 * 2 + 1; }

class Spans {
 public:
  Spans(const Conv& conv, const DeviceInfo& device)
      : conv_(conv), device_(device), down_(sliding_axis(conv, 1)), across_(sliding_axis(conv, 2)) {
    require_tileable(conv);
  }

  std::vector<Candidate> candidates() const;
  void build(std::string_view config, Recipe& recipe) const;

 private:
  /// The work-items that hold different sums.
  int64_t owners(const Tile& tile) const {
    return ceil_div(down_.terms, tile.taps_h) * ceil_div(across_.terms, tile.taps_w) * (tile.k / tile.item_k) * tile.c;
  }

  int64_t window_width(const Tile& tile, const Gradient& gradient) const {
    return round_up(gradient.x.skew + across_.window(kSpan, 0, tile.taps_w).slots(), 4);
  }

  Footprint footprint(const Tile& tile, const Gradient& gradient) const {
    const int64_t window_rows = std::min<int64_t>(tile.strip_height, ceil_div(tile.taps_h, down_.row_step));
    const int64_t registers = tile.sums() + window_rows * tile.item_k * kSpan +
                              std::min<int64_t>(window_width(tile, gradient), 24) + kBaseRegisters;
    return {static_cast<int>(gradient.group_size), static_cast<int>(registers), 4 * gradient.local_elements};
  }

  /// Why the tile's numbers do not suit each other or the layer.
  Obstacle flaw(const Tile& tile) const;
  Gradient gradient_of(const Tile& tile) const;
  Effort multiplying(const Tile& tile, const Gradient& gradient) const;
  Estimate estimate(const Tile& tile, const Gradient& gradient, const Footprint& size) const;
  void offer(Tile tile, Shortlist& list) const;
  void offer_shapes(Tile tile, Shortlist& list) const;
  void offer_groups(Tile tile, Shortlist& list) const;

  const Conv& conv_;
  const DeviceInfo& device_;
  CorrelationAxis down_, across_;
};

Obstacle Spans::flaw(const Tile& tile) const {
  if (tile.width % kSpan != 0 || tile.height % tile.strip_height != 0 || tile.k % tile.item_k != 0) {
    return "needs a tile that its strips and work-items divide";
  }
  if (tile.taps_w < across_.terms && tile.taps_w % 4 != 0) {
    return "needs blocks of taps whose width is the filter's or a multiple of 4";
  }
  if (product(tile.item_k, tile.taps_h, tile.taps_w) > kMostSums || tile.strip_height > kMostStripRows ||
      down_.window(tile.strip_height, 0, tile.taps_h).slots() * across_.window(kSpan, 0, tile.taps_w).slots() > 4096) {
    return "would keep too many values in a work-item";
  }
  if (product(tile.images, tile.height, tile.width, std::max(tile.k, tile.c)) > kAbsurdSize ||
      product(owners(tile), tile.span_lanes) > kAbsurdSize) {
    return "has too large a tile";
  }
  return inaccuracy(tile.item_strips() * tile.strip_height * kSpan, accurate_terms(conv_));
}

Gradient Spans::gradient_of(const Tile& tile) const {
  Patch x{.channels = tile.c,
          .images = tile.images,
          .rows = down_.window(tile.height, 0, round_up(down_.terms, tile.taps_h)).slots(),
          .width = across_.window(tile.width, 0, round_up(across_.terms, tile.taps_w)).slots()};
  Patch dy{.channels = tile.k, .images = tile.images, .rows = tile.height, .width = tile.width};
  x.read_input(conv_);
  x.read_vectors(conv_, conv_.x, across_.origin, kSpan);
  dy.read_vectors(conv_, conv_.y, 0, kSpan);
  Gradient gradient{.conv = conv_,
                    .tile = static_cast<const GradientTile&>(tile),
                    .x = with_pitches(x),
                    .dy = with_pitches(dy),
                    .group_size = owners(tile) * tile.span_lanes,
                    .tile_terms = tile.item_strips() * tile.strip_height * kSpan,
                    .lanes = tile.span_lanes};
  gradient.local_elements = std::max(gradient.staged_elements(), 16 * share_pitch(gradient));
  return gradient;
}

Effort Spans::multiplying(const Tile& tile, const Gradient& gradient) const {
  const int64_t rows =
      std::min(down_.window(tile.strip_height, 0, tile.taps_h).slots(), int64_t{tile.strip_height} * tile.taps_h);
  const double x_loads = product(rows, window_width(tile, gradient)) / 4;
  const double dy_loads = product(tile.strip_height, tile.item_k);
  // Strips at the edges go pixel by pixel, and hold up their work-groups.
  const double edge_strips = (across_.rows % kSpan == 0 ? 0 : ratio(1, gradient.tiles_across())) +
                             (down_.rows % tile.strip_height == 0 ? 0 : ratio(1, gradient.tiles_down()));
  const double strips = product(gradient.group_size, product(tile.item_strips()) + edge_strips / tile.item_k);
  const bool shared_x = tile.k > tile.item_k;
  return {.instructions =
              strips * (product(tile.strip_height, kSpan, tile.sums()) + x_loads + dy_loads + kStripInstructions),
          .local_words = strips * (x_loads * (shared_x ? kSharedLoadWords : kOwnLoadWords) +
                                   dy_loads * (shared_x ? kOwnLoadWords : kSharedLoadWords))};
}

Estimate Spans::estimate(const Tile& tile, const Gradient& gradient, const Footprint& size) const {
  const Effort storing{.instructions = product(gradient.group_size, tile.sums(),
                                               kSumInstructions + kWeightInstructions / tile.span_lanes)};
  return gradient.estimate(tile.splits, size, multiplying(tile, gradient), storing, device_);
}

void Spans::offer(Tile tile, Shortlist& list) const {
  if (flaw(tile)) return;
  const Gradient gradient = gradient_of(tile);
  const Footprint size = footprint(tile, gradient);
  if (!is_worth_trying(size, device_)) return;
  tile.splits = gradient.splits(size, device_);
  list.offer({tile.sums(), tile.item_k, tile.strip_height}, tile,
             gradient.seconds(tile.splits, estimate(tile, gradient, size), device_));
}

/// Offers each plausible shape of the staged tile.
void Spans::offer_shapes(Tile tile, Shortlist& list) const {
  const int64_t height = down_.rows, width = across_.rows;
  const int stretch = height == 1 ? 4 : 1;
  for (const int tile_width : even_blocks(width, {16, 32 * stretch, 64 * stretch}, kSpan)) {
    tile.width = tile_width;
    const int spans = tile_width / kSpan, rows = tile.strip_height * std::max(tile.span_lanes / spans, 1);
    for (const int tile_height : even_blocks(height, {rows, 2 * rows, 4 * rows}, tile.strip_height)) {
      tile.height = tile_height;
      const int strips = spans * tile_height / tile.strip_height;
      const bool whole_image = tile_height >= height && tile_width >= width;
      tile.images = whole_image ? even_blocks(conv_.n, {2 * tile.span_lanes / strips}).front() : 1;
      offer(tile, list);
    }
  }
}

/// Offers each plausible work-group made of the tile's work-items.
void Spans::offer_groups(Tile tile, Shortlist& list) const {
  for (const int k : even_blocks(conv_.group_k(), {8 * tile.item_k, 32 * tile.item_k}, tile.item_k)) {
    tile.k = k;
    for (const int c : even_blocks(conv_.group_c(), {1, 4, 8, 32})) {
      tile.c = c;
      for (const int items : {std::min(128, device_.max_group_size), 256, 384}) {
        tile.span_lanes = static_cast<int>(items / owners(tile));
        if (tile.span_lanes > 0) offer_shapes(tile, list);
      }
    }
  }
}

std::vector<Candidate> Spans::candidates() const {
  require_narrow(conv_);
  const int64_t filter_w = across_.terms;
  const int budget = item_budget(kMostSums, device_), widest = std::min(budget, 32);
  Tile tile;
  tile.taps_w = filter_w <= widest ? static_cast<int>(filter_w) : even_blocks(filter_w, {widest}, 4).front();
  Shortlist list;
  for (const int taps_h : even_blocks(down_.terms, {budget * 4 / 5 / tile.taps_w, budget * 2 / 5 / tile.taps_w})) {
    tile.taps_h = taps_h;
    const int most_k = std::min(budget / (taps_h * tile.taps_w), 8);
    for (const int item_k : even_blocks(conv_.group_k(), {most_k, most_k * 2 / 3, most_k / 3})) {
      tile.item_k = item_k;
      for (const int rows : even_blocks(down_.rows, {std::clamp(3 * budget / tile.sums(), 2, 4), 2})) {
        tile.strip_height = rows;
        offer_groups(tile, list);
      }
    }
  }
  return plausible(list, device_);
}

void Spans::build(std::string_view config, Recipe& recipe) const {
  const auto tile = read_id<Tile>(config);
  require_no(flaw(tile));

  const Gradient gradient = gradient_of(tile);
  const Footprint size = footprint(tile, gradient);
  claim_unrolled(size, device_, recipe);
  KernelBuilder kernel = start_kernel("tiled_gradient", "tiled/gradient_kernel.cl", conv_, device_);
  kernel.define("ITEM_COLUMNS", tile.item_k);
  kernel.define("ITEM_TAPS_H", tile.taps_h);
  kernel.define("ITEM_TAPS_W", tile.taps_w);
  kernel.define("STRIP_H", tile.strip_height);
  kernel.define("SHARE_PITCH", share_pitch(gradient));
  kernel.define("SHARES", std::min<int64_t>(gradient.local_elements / share_pitch(gradient), tile.sums()));
  const Stager stager(conv_.x.type, Type::f32, async_copy(device_), device_, kernel, recipe);
  kernel.define("UNIT", "tiled/spans.cl");
  gradient.launch(tile.splits, estimate(tile, gradient, size), stager, kernel, device_, recipe);
}

}  // namespace
}  // namespace tiled

constexpr Algorithm kSpans = tiled::algorithm_of<tiled::Spans>(
    "spans", {Feature::bwd_weights, kFloatTypes, Feature::groups, Feature::dynamic, Feature::strict_math,
              Feature::padded_source, Feature::source_prologue});

}  // namespace clconv::core
