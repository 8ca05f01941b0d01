#include <algorithm>

#include "algorithms/common/split_sum.hpp"
#include "algorithms/tiled/algorithms.hpp"
#include "algorithms/tiled/tensor_cores.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace tiled {
namespace {

constexpr int kBaseRegisters = 48;  // of a work-item, for addresses and counters
constexpr int64_t kMostLines = 64;
constexpr int64_t kChunk = 32;  // channels, as in few_out.cl

// Of a work-item. Words are those that it moves through the banks of local memory and the first-level cache.
constexpr double kTileInstructions = 150;
constexpr double kRowInstructions = 8, kLoadInstructions = 4;  // for the source
constexpr double kVectorLoadWords = 8, kElementLoadWords = 4, kWeightLoadWords = 4;
constexpr double kPartInstructions = 2, kPartReadWords = 2;  // to write a part, and again to read it
constexpr double kResultInstructions = 25;
constexpr double kTurnLatencies = 1.5, kRoundLatencies = 0.5;

struct Tile {
  std::string_view unit;
  int height = 1, slots = 16, warp_height = 1;
};

void spell(IdCodec& id, Tile& tile) {
  id.word(tile.unit);
  id.numbers("-#x#-r#", {&tile.height, &tile.slots, &tile.warp_height});
}

class FewOut {
 public:
  FewOut(const Conv& conv, const DeviceInfo& device) : device_(device), layer_(conv), cores_(conv, device) {
    require(lines() <= kMostLines, "takes at most ", kMostLines, " result channels times filter columns");
    const int64_t most_terms = accurate_terms(conv, true);
    require(layer_.sum.term_channels() * layer_.filter_rows() <= most_terms, "takes at most ", most_terms,
            " source channels times filter rows");
  }

  std::vector<Candidate> candidates() const;
  void build(std::string_view config, Recipe& recipe) const;

 private:
  int64_t lines() const { return round_up(layer_.across.terms * layer_.sum.columns(), 8); }
  int64_t chunks() const { return ceil_div(layer_.sum.term_channels(), kChunk); }
  int64_t window_rows(const Tile& tile) const { return layer_.down.window(tile.warp_height).slots(); }
  static int bands(const Tile& tile) { return tile.height / tile.warp_height; }
  static int group_size(const Tile& tile) { return tile.slots / 16 * bands(tile) * kWarp; }
  static int round_height(const Tile& tile) { return tile.warp_height % 2 == 0 ? 2 : 1; }
  static int slot_pitch(const Tile& tile) { return tile.slots + 4; }

  /// The whole periods of the result whose windows lie within the tile's slots.
  int64_t periods(const Tile& tile) const {
    return floor_div(tile.slots - layer_.across.window(layer_.across.row_period()).slots(),
                     layer_.across.phase_row_step()) +
           1;
  }

  /// Lanes of neighbouring lines read neighbouring halves of the banks.
  int64_t filter_pitch() const { return (chunks() / 2 * 2 + 1) * kChunk; }
  int64_t filter_elements() const { return layer_.filter_rows() * lines() * filter_pitch(); }
  int64_t local_elements(const Tile& tile) const { return cores_.local_elements(filter_elements(), group_size(tile)); }

  ResidentFilters filters(const Tile& tile) const {
    const Box box{1, tile.height, static_cast<int>(periods(tile) * layer_.across.row_period())};
    const int64_t registers = tile.warp_height * lines() / 2 + 8 * window_rows(tile) + kBaseRegisters;
    const int64_t bytes = 2 * local_elements(tile) + 4 * lines() * slot_pitch(tile) * bands(tile) * round_height(tile);
    return {layer_,
            box,
            layer_.sum.columns(),
            filter_pitch(),
            filter_elements(),
            {group_size(tile), static_cast<int>(registers), bytes}};
  }

  bool reads_vectors() const {
    return vector_along(layer_.conv, layer_.source, kChannel, layer_.sum.term_channels()) == 8;
  }
  double seconds(const Tile& tile) const;

  const DeviceInfo& device_;
  Layer layer_;
  TensorCores cores_;
};

double FewOut::seconds(const Tile& tile) const {
  const CorrelationAxis &down = layer_.down, &across = layer_.across;
  const double items = group_size(tile), weight_loads = product(down.terms, lines()) / 8;
  const double products = 2 * weight_loads * ratio(tile.warp_height, down.divisor);
  const double loads = product(window_rows(tile), reads_vectors() ? 2 : 16);
  const double turns = ratio(chunks() * layer_.deep.terms, layer_.deep.divisor);
  const double parts = product(tile.warp_height, lines()) / 2;
  const double results = product(tile.height, periods(tile), across.row_period(), layer_.sum.columns());
  const double gathered = results * ratio(across.terms, across.divisor);
  const Effort effort{
      .instructions = items * (product(turns, products + weight_loads + kLoadInstructions * loads +
                                                  product(kRowInstructions, window_rows(tile))) +
                               kPartInstructions * parts + kTileInstructions) +
                      kPartInstructions * gathered + kResultInstructions * results,
      .local_words = items * (product(turns, kWeightLoadWords * weight_loads +
                                                 loads * (reads_vectors() ? kVectorLoadWords : kElementLoadWords)) +
                              parts) +
                     kPartReadWords * gathered,
      .matrix_clocks = cores_.clocks(product(items / kWarp, turns, products))};
  const double bytes =
      product(down.window(tile.height).slots(), tile.slots, turns, kChunk, bytes_of(layer_.source.type));
  return filters(tile).seconds(
      effort, bytes, product(turns, kTurnLatencies) + kRoundLatencies * tile.warp_height / round_height(tile), device_);
}

std::vector<Candidate> FewOut::candidates() const {
  require(layer_.sum.term_channels() >= 8, "needs 8 source channels or more");
  Shortlist list;
  for (const int rows : even_blocks(layer_.down.rows, {2, 4, 6, 8}, layer_.down.row_period())) {
    for (const int slots : {16, 32, 64, 128}) {
      for (const int warps : {4, 8}) {
        const Tile tile{cores_.name(), warps * 16 / slots * rows, slots, rows};
        if (tile.height == 0 || periods(tile) < 1 || !is_worth_trying(filters(tile).footprint, device_)) continue;
        list.offer({rows, slots}, tile, seconds(tile));
      }
    }
  }
  return plausible(list, device_);
}

void FewOut::build(std::string_view config, Recipe& recipe) const {
  const Tile tile = read_id(config, Tile{cores_.name()});
  require(
      tile.slots % 16 == 0 && tile.height % tile.warp_height == 0 && tile.warp_height % layer_.down.row_period() == 0,
      "needs a tile that warps of 16 pixels by a multiple of the stride divide");
  require(periods(tile) >= 1, "needs a tile that is wider than the filter");

  KernelBuilder kernel = start_kernel("tiled_few_out", "tiled/few_out.cl", layer_.conv, device_);
  kernel.define("WARP_H", tile.warp_height);
  kernel.define("WARPS_W", tile.slots / 16);
  kernel.define("ROUND_H", round_height(tile));
  kernel.define("SLOTS_H", window_rows(tile));
  kernel.define("SLOT_PITCH", slot_pitch(tile));
  kernel.define("CHUNK_UNROLL", device_.is_cpu ? 1 : std::clamp<int64_t>(4 / window_rows(tile), 1, chunks()));
  kernel.define("SOURCE_HAS_VECTORS", reads_vectors() ? 1 : 0);
  kernel.define("LOCAL_ELEMENTS", local_elements(tile));
  add_buffer(layer_.source, kernel);
  describe_staged(layer_.source.type, layer_.source.type, kernel);
  cores_.describe(kernel, recipe);
  filters(tile).launch(1, kernel, device_, recipe);
}

}  // namespace
}  // namespace tiled

constexpr Algorithm kFewOut =
    tiled::algorithm_of<tiled::FewOut>("few_out", {Feature::fwd, Feature::bwd_data, kHalfTypes, Feature::groups,
                                                   Feature::upsample, Feature::dynamic, Feature::strict_math});

}  // namespace clconv::core
