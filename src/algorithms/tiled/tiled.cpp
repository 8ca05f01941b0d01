#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "algorithms/common/long_sum.hpp"
#include "algorithms/tiled/algorithms.hpp"
#include "algorithms/tiled/layer.hpp"
#include "algorithms/tiled/search.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace tiled {
namespace {

constexpr int kBaseRegisters = 40;  // of a work-item, for addresses and counters
constexpr int kMostSums = 128;      // of a work-item
constexpr double kMostUnrolledFmas = 1400;

// Of a work-item.
constexpr double kChannelInstructions = 8;                           // for the loop itself
constexpr double kSlotInstructions = 6, kSlotPixelInstructions = 4;  // where the loop over slots is not unrolled
constexpr double kWeightInstructions = 2, kLaneStagingInstructions = 40;
constexpr double kSumInstructions = 4, kSliceSumInstructions = 3, kEndInstructions = 200;
constexpr double kFilterLoadWords = 2;   // what a vector that many lanes read costs the banks
constexpr double kWeightStoreWords = 4;  // with its bank conflicts
constexpr double kMostConflicts = 8;
constexpr double kStartLatencies = 3, kStepLatencies = 0.25, kTripLatencies = 2;
constexpr double kRowWasteElements = 8;  // in the partly written sectors at the ends of a tile's row

constexpr int64_t kMostTerms = 32768;

struct Tile {
  Box box;
  int columns = 1, channels = 1;
  int item_height = 1, item_columns = 1;
  int slices = 1;

  int64_t column_lanes() const { return columns / item_columns; }
};

void spell(IdCodec& id, Tile& tile) {
  id.numbers("fma-#x#x#", {&tile.box.images, &tile.box.height, &tile.box.width});
  id.numbers("-k#-c#-i#x#", {&tile.columns, &tile.channels, &tile.item_height, &tile.item_columns});
  id.unless_one("-s#", tile.slices);
}

class Tiled {
 public:
  Tiled(const Conv& conv, const DeviceInfo& device) : device_(device), layer_(conv, shuffle_of(conv)) {
    require(layer_.sum.phase_terms() <= kMostTerms, "takes sums of at most ", kMostTerms, " terms");
    require_no(inaccuracy(plane_taps(), accurate_terms(conv)));
  }

  std::vector<Candidate> candidates() const;
  void build(std::string_view config, Recipe& recipe) const;

 private:
  /// The most that one source channel adds to a sum at one depth.
  int64_t plane_taps() const {
    const CorrelationAxis &down = layer_.down, &across = layer_.across;
    return ceil_div(down.terms, down.term_period()) * ceil_div(across.terms, across.term_period());
  }

  int64_t block_channels(const Tile& tile) const {
    const int64_t channels = layer_.deep.terms * chunks(tile) * ceil_div(tile.channels, tile.slices);
    const int64_t most_terms = accurate_terms(layer_.conv);
    return layer_.sum.phase_terms() <= most_terms ? 0 : block_turns(most_terms, plane_taps(), channels);
  }

  int64_t slot_step() const { return layer_.across.divisor == 1 ? std::abs(layer_.across.term_step) : 1; }
  int64_t visited_slots() const {
    return ceil_div(layer_.across.window(layer_.across.row_period()).slots(), slot_step());
  }
  int64_t lanes_across(const Tile& tile) const { return tile.box.width / layer_.across.row_period(); }
  int64_t band_items(const Tile& tile) const { return lanes_across(tile) * tile.column_lanes() * tile.slices; }
  int64_t sums(const Tile& tile) const { return layer_.across.row_period() * tile.item_height * tile.item_columns; }
  int64_t chunks(const Tile& tile) const { return ceil_div(layer_.sum.term_channels(), tile.channels); }
  int64_t run_pitch(const Tile& tile) const {
    return odd_vector_pitch(layer_.down.terms * tile.item_columns, Type::f32);
  }

  int64_t group_size(const Tile& tile) const {
    return band_items(tile) * (tile.box.height / tile.item_height) * tile.box.images;
  }

  int64_t groups(const Tile& tile) const {
    return layer_.tiles(tile.box) * layer_.conv.groups * ceil_div(layer_.sum.columns(), tile.columns);
  }

  /// The source values that a work-item reads in one slot.
  int64_t window(const Tile& tile) const {
    return std::min(layer_.down.window(tile.item_height).slots(), tile.item_height * layer_.down.terms);
  }

  /// Of one work-item for one source channel.
  double channel_fmas(const Tile& tile) const {
    const CorrelationAxis &down = layer_.down, &across = layer_.across;
    return product(sums(tile), down.terms, across.terms) / product(down.divisor, across.divisor);
  }

  int result_vector(const Tile& tile) const {
    return layer_.result_vector(kChannel, std::gcd(layer_.sum.columns(), tile.item_columns));
  }

  bool unrolls_slots(const Tile& tile) const { return channel_fmas(tile) <= kMostUnrolledFmas && !device_.is_cpu; }

  /// Why the tile's numbers do not suit each other or the layer.
  Obstacle flaw(const Tile& tile) const;
  Patch patch_of(const Tile& tile) const;
  int64_t filter_channel_lanes(const Tile& tile) const;
  Footprint footprint(const Tile& tile, const Patch& patch) const;
  Estimate estimate(const Tile& tile, const Patch& patch) const;
  void offer_chunks(Tile tile, Shortlist& list) const;
  void offer_groups(Tile tile, Shortlist& list) const;

  const DeviceInfo& device_;
  Layer layer_;
};

Obstacle Tiled::flaw(const Tile& tile) const {
  const Box& box = tile.box;
  if (box.width % layer_.across.row_period() != 0 || tile.item_height % layer_.down.row_period() != 0) {
    return "needs a tile whose width and work-item height are multiples of the stride";
  }
  if (box.height % tile.item_height != 0 || tile.columns % tile.item_columns != 0 || tile.slices > tile.channels) {
    return "needs a tile that its work-items divide";
  }
  if (sums(tile) > kMostSums || tile.item_columns * layer_.down.terms > 256 ||
      layer_.down.window(tile.item_height).slots() > 256) {
    return "would keep too many values in a work-item";
  }
  if (product(box.images, box.height, box.width, tile.columns, tile.slices) > kAbsurdSize)
    return "has too large a tile";
  return {};
}

Patch Tiled::patch_of(const Tile& tile) const {
  const CorrelationAxis& across = layer_.across;
  Patch patch = layer_.patch(tile.box, tile.channels, Type::f32);
  patch.piles = across.phase_row_step();
  patch.width = round_up(patch.width, patch.piles);
  if (patch.piles == 1) patch.read_vectors(layer_.conv, layer_.source, across.window(1).first, lanes_across(tile));
  patch.row_pitch = patch.width;
  patch.plane_pitch = patch.images * patch.rows * patch.row_pitch;
  // A slice's banks start where those of the slice before it end.
  if (tile.slices > 1) patch.plane_pitch += (lanes_across(tile) + 31 * patch.plane_pitch) % 32;
  return patch;
}

/// As few as keep the work-group busy, unless neighbouring lanes should read neighbouring channels.
int64_t Tiled::filter_channel_lanes(const Tile& tile) const {
  constexpr int64_t kMostCopies = 32;  // of one lane, which are unrolled
  if (layer_.sum.factor.dims[kChannel].stride == 1 || device_.is_cpu) return tile.channels;
  const int64_t idle = group_size(tile) / (tile.column_lanes() * layer_.down.terms * layer_.across.terms);
  return divisor_from(std::max(idle, ceil_div(int64_t{tile.channels} * tile.item_columns, kMostCopies)), tile.channels);
}

Footprint Tiled::footprint(const Tile& tile, const Patch& patch) const {
  const int64_t stage = patch.elements() + tile.channels * tile.column_lanes() * layer_.across.terms * run_pitch(tile);
  const int64_t stages = chunks(tile) * layer_.deep.terms > 1 ? 2 : 1;
  const int64_t shares = tile.slices > 1 ? group_size(tile) * sums(tile) / tile.item_columns : 0;
  const int64_t registers = sums(tile) + std::min<int64_t>(window(tile), 32) + kBaseRegisters;
  return {static_cast<int>(group_size(tile)), static_cast<int>(registers), 4 * std::max(stages * stage, shares)};
}

Estimate Tiled::estimate(const Tile& tile, const Patch& patch) const {
  const Conv& conv = layer_.conv;
  const CorrelationAxis &down = layer_.down, &across = layer_.across;
  const double items = product(group_size(tile));
  const double steps = ratio(chunks(tile) * layer_.deep.terms, layer_.deep.divisor);

  const double window_loads = product(visited_slots(), window(tile));
  const double filter_loads = product(across.terms, ceil_div(down.terms * tile.item_columns, 4));
  const double loop = kChannelInstructions +
                      (unrolls_slots(tile) ? 0
                                           : product(visited_slots(),
                                                     kSlotInstructions + kSlotPixelInstructions * across.row_period()));
  const double conflicts =
      band_items(tile) % device_.wave_size == 0 ? 1 : 1 + std::min(ratio(32, band_items(tile)), kMostConflicts);
  const Effort channel{.instructions = items * (channel_fmas(tile) + window_loads + filter_loads + loop),
                       .local_words = items * (window_loads * conflicts + kFilterLoadWords * filter_loads)};

  const StagingCost source = staging_cost(patch, layer_.source, group_size(tile), device_);
  const double weights = product(tile.channels, tile.columns, down.terms, across.terms);
  const double filter_lanes = product(filter_channel_lanes(tile), tile.column_lanes(), down.terms, across.terms);
  const Effort staging{.instructions = source.instructions + kWeightInstructions * weights +
                                       kLaneStagingInstructions * (filter_lanes + items),
                       .local_words = product(patch.elements()) + kWeightStoreWords * weights};
  const Effort storing{.instructions =
                           items * (product(sums(tile), kSumInstructions + kSliceSumInstructions * (tile.slices - 1)) +
                                    kEndInstructions)};

  // A row of subpixels that takes several stores touches its sectors as often.
  const double result_bytes = product(conv.result().elements(), bytes_of(conv.result().type),
                                      ceil_div(conv.pixel_shuffle, result_vector(tile)));
  const Work work{.groups = product(groups(tile)),
                  .footprint = footprint(tile, patch),
                  .waiting_clocks = kLoadLatencyClocks *
                                    (kStartLatencies + steps * (kStepLatencies + kTripLatencies * source.round_trips)),
                  .cache_bytes = product(groups(tile), steps, source.bytes + kWordBytes * weights) +
                                 result_bytes * (1 + kRowWasteElements / tile.box.width),
                  .memory_bytes = tensor_bytes(conv)};
  return launch_estimate(work, (channel * product(ceil_div(tile.channels, tile.slices)) + staging) * steps + storing,
                         device_);
}

/// Offers the tile with each plausible number of slices and of staged channels.
void Tiled::offer_chunks(Tile tile, Shortlist& list) const {
  const int64_t channels = layer_.sum.term_channels();
  for (const int slices : {1, 2, 4, 8}) {
    if (slices > 1 && channels < int64_t{slices} * 4) break;
    tile.slices = slices;
    for (const int chunk : even_blocks(channels, {1, 4, 8}, slices)) {
      tile.channels = chunk;
      if (flaw(tile) || group_size(tile) > 512) return;
      const Patch patch = patch_of(tile);
      if (!is_worth_trying(footprint(tile, patch), device_)) break;
      list.offer({tile.item_height, tile.item_columns}, tile, estimate(tile, patch).seconds);
    }
  }
}

/// Offers each plausible work-group made of the tile's work-items.
void Tiled::offer_groups(Tile tile, Shortlist& list) const {
  const int period = static_cast<int>(layer_.across.row_period()), band = tile.item_height, lane = tile.item_columns;
  const int64_t width = layer_.across.rows;
  std::vector<int> widths = even_blocks(width, {16 * period, 32 * period, 64 * period}, period);
  if (width > int64_t{32} * period && std::ranges::count(widths, 32 * period) == 0) widths.push_back(32 * period);

  for (const int tile_width : widths) {
    const int64_t height = layer_.folded_rows(tile_width);
    for (const int tile_height : even_blocks(height, {band, 2 * band, 4 * band, 8 * band}, band)) {
      for (const int columns : even_blocks(layer_.sum.columns(), {lane, 2 * lane, 4 * lane, 8 * lane}, lane)) {
        const int items = tile_width / period * (tile_height / band) * (columns / lane);
        const bool whole_image = tile_height >= height && tile_width >= width;
        const int images =
            whole_image ? even_blocks(layer_.conv.n, {std::min(128, device_.max_group_size) / items}).front() : 1;
        tile.box = {images, tile_height, tile_width, layer_.conv.rank == 1};
        tile.columns = columns;
        offer_chunks(tile, list);
      }
    }
  }
}

std::vector<Candidate> Tiled::candidates() const {
  require_narrow(layer_.conv);
  const int64_t columns = layer_.sum.columns(), period = layer_.across.row_period();
  Shortlist list;
  for (const int item_columns : even_blocks(columns, {8, 4, columns > 4 && period <= 4 ? 4 : 1})) {
    const int most = static_cast<int>(std::min<int64_t>(item_budget(96, device_) / (item_columns * period), 32));
    for (const int rows :
         even_blocks(layer_.folded_rows(32), {most, most * 2 / 3, most / 2, most / 3}, layer_.down.row_period())) {
      offer_groups({.box = {}, .item_height = rows, .item_columns = item_columns}, list);
    }
  }
  return plausible(list, device_);
}

void Tiled::build(std::string_view config, Recipe& recipe) const {
  const Tile tile = read_id(config, Tile{.box = {.folded = layer_.conv.rank == 1}});
  require_no(flaw(tile));

  const Patch patch = patch_of(tile);
  const Footprint size = footprint(tile, patch);
  claim_unrolled(size, device_, recipe);
  KernelBuilder kernel = start_kernel("tiled_correlate", "tiled/correlate.cl", layer_.conv, device_);
  kernel.define("TILE_COLUMNS", tile.columns);
  kernel.define("ITEM_H", tile.item_height);
  kernel.define("ITEM_COLUMNS", tile.item_columns);
  kernel.define("SLICES", tile.slices);
  kernel.define("BLOCK_CHANNELS", block_channels(tile));
  kernel.define("SLOTS_H", layer_.down.window(tile.item_height).slots());
  kernel.define("SLOTS_W", layer_.across.window(layer_.across.row_period()).slots());
  kernel.define("SLOT_STEP", slot_step());
  kernel.define("SLOT_UNROLL", unrolls_slots(tile) ? visited_slots() : 1);
  kernel.define("RUN_PITCH", run_pitch(tile));
  kernel.define("FILTER_CHANNEL_LANES", filter_channel_lanes(tile));
  kernel.define("LOCAL_ELEMENTS", size.local_bytes / 4);

  const Stager stager(layer_.source.type, Type::f32, async_copy(device_), device_, kernel, recipe);
  stager.patch("patch_", patch, layer_.source, size.group_size);
  stager.copy("filter_", 1);
  layer_.describe(tile.box, result_vector(tile), kernel);
  kernel.launch(recipe, groups(tile), size.group_size, estimate(tile, patch));
}

}  // namespace
}  // namespace tiled

constexpr Algorithm kTiled = tiled::algorithm_of<tiled::Tiled>(
    "tiled", {Feature::fwd, Feature::bwd_data, kFloatTypes, Feature::groups, Feature::upsample, Feature::dynamic,
              Feature::strict_math, Feature::padded_source, Feature::source_prologue, Feature::pixel_shuffle});

}  // namespace clconv::core
