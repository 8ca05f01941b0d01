#include <algorithm>
#include <numeric>

#include "algorithms/common/input.hpp"
#include "algorithms/common/long_sum.hpp"
#include "algorithms/tiled/algorithms.hpp"
#include "algorithms/tiled/matrix_kernels.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace tiled {
namespace {

constexpr int kBaseRegisters = 48;    // of a work-item, for addresses and counters
constexpr int kAffineRegisters = 16;  // for the scales and shifts of a vector
constexpr int64_t kMostLines = 64;

// Of a work-item. Words are those that it moves through the banks of local memory and the first-level cache.
constexpr double kTileInstructions = 150;
constexpr double kRowInstructions = 8, kLoadInstructions = 4;  // for the source
constexpr double kVectorLoadWords = 8, kElementLoadWords = 4, kWeightLoadWords = 4;
constexpr double kPartInstructions = 2, kPartReadWords = 2;  // to write a part, and again to read it
constexpr double kResultInstructions = 25, kFoldInstructions = 15;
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
  FewOut(const Conv& conv, const MatrixCores& cores)
      : cores_(cores), device_(cores.device()), layer_(conv, dealt_shuffle_of(conv)) {
    require(lines() <= kMostLines, "takes at most ", kMostLines, " result channels times filter columns");
    const int64_t most_terms = accurate_terms(conv, true);
    require(layer_.sum.term_channels() * layer_.filter_rows() <= most_terms, "takes at most ", most_terms,
            " source channels times filter rows");
  }

  std::vector<Candidate> candidates() const;
  void build(std::string_view config, Recipe& recipe) const;

 private:
  int64_t line_block() const { return cores_.is_nvidia() ? cores_.instruction().n : cores_.instruction().m; }
  int64_t lines() const { return round_up(layer_.across.terms * layer_.sum.columns(), line_block()); }

  /// The channels that a wave reads at once, and the registers in which a lane holds its share of one row of them.
  int64_t chunk() const { return cores_.is_nvidia() || cores_.b_terms() < 8 ? 32 : 16; }
  int64_t row_words() const { return cores_.is_nvidia() ? 8 : std::max(cores_.b_words(), 4); }

  int64_t chunks() const { return ceil_div(layer_.sum.term_channels(), chunk()); }
  int64_t parts(const Tile& tile) const { return tile.warp_height * lines() * wave_width(cores_) / cores_.wave(); }
  int64_t window_rows(const Tile& tile) const { return layer_.down.window(tile.warp_height).slots(); }
  static int bands(const Tile& tile) { return tile.height / tile.warp_height; }
  int group_size(const Tile& tile) const {
    return static_cast<int>(
        std::min(product(tile.slots / wave_width(cores_), bands(tile), cores_.wave()), kAbsurdSize));
  }
  static int round_height(const Tile& tile) { return tile.warp_height % 2 == 0 ? 2 : 1; }
  static int slot_pitch(const Tile& tile) { return tile.slots + 4; }

  /// The whole periods of the result whose windows lie within the tile's slots.
  int64_t periods(const Tile& tile) const {
    return floor_div(tile.slots - layer_.across.window(layer_.across.row_period()).slots(),
                     layer_.across.phase_row_step()) +
           1;
  }

  /// On NVIDIA, lanes of neighbouring lines read neighbouring halves of the banks.
  int64_t filter_pitch() const { return (cores_.is_nvidia() ? chunks() | 1 : chunks()) * chunk(); }
  int64_t filter_elements() const { return layer_.filter_rows() * lines() * filter_pitch(); }
  int64_t local_elements(const Tile& tile) const { return with_mailboxes(filter_elements(), group_size(tile), cores_); }

  /// How many a lane has in its registers. Elements that arrive one by one take those of four more, with their
  /// addresses.
  int64_t windows() const {
    return cores_.is_nvidia() ? 1 : std::min<int64_t>(chunks(), 2) + (reads_vectors() ? 0 : 4);
  }

  Box box(const Tile& tile) const {
    return {1, tile.height, static_cast<int>(periods(tile) * layer_.across.row_period())};
  }
  int64_t results(const Tile& tile) const { return box(tile).columns() * tile.height * layer_.sum.columns(); }

  ResidentFilters filters(const Tile& tile) const {
    const int64_t registers = parts(tile) + windows() * row_words() * window_rows(tile) +
                              (layer_.conv.prologue.affine ? kAffineRegisters : 0) + kBaseRegisters;
    const int64_t bytes = 2 * local_elements(tile) + 4 * lines() * slot_pitch(tile) * bands(tile) * round_height(tile) +
                          (layer_.fold.is_present() ? 4 * results(tile) : 0);
    return {layer_,         box(tile),         layer_.sum.columns(),
            filter_pitch(), filter_elements(), {group_size(tile), static_cast<int>(registers), bytes}};
  }

  int64_t column_run() const {
    const Correlation& sum = layer_.sum;
    if (sum.shuffle.is_present()) return std::gcd(sum.columns(), sum.shuffle.run * sum.shuffle.side);
    const Dim& columns = sum.result.dims[kChannel];
    return columns.stride == 1 && !columns.stride_varies ? sum.columns() : 1;
  }

  bool reads_vectors() const {
    return vector_along(layer_.conv, layer_.source, kChannel, layer_.sum.term_channels()) == 8;
  }
  Estimate estimate(const Tile& tile) const;

  const MatrixCores& cores_;
  const DeviceInfo& device_;
  Layer layer_;
};

Estimate FewOut::estimate(const Tile& tile) const {
  const CorrelationAxis &down = layer_.down, &across = layer_.across;
  const MatrixInstruction& instruction = cores_.instruction();
  const double items = group_size(tile), blocks = product(down.terms, lines() / line_block(), chunk() / instruction.k);
  const double weight_loads = blocks * (cores_.is_nvidia() ? cores_.b_words() : cores_.a_words()) / 4;
  const double products = blocks * ratio(tile.warp_height, down.divisor);
  const double loads = product(window_rows(tile), reads_vectors() ? row_words() / 4 : 2 * row_words());
  const double turns = ratio(chunks() * layer_.deep.terms, layer_.deep.divisor);
  const double lane_parts = product(parts(tile));
  const double result_instructions = kResultInstructions + (layer_.fold.is_present() ? kFoldInstructions : 0);
  const double gathered = product(results(tile)) * ratio(across.terms, across.divisor);
  const double row_instructions = kRowInstructions + product(2 * row_words(), prologue_instructions(layer_.conv));
  const Effort effort{
      .instructions = items * (product(turns, products + weight_loads + kLoadInstructions * loads +
                                                  product(row_instructions, window_rows(tile))) +
                               kPartInstructions * lane_parts + kTileInstructions) +
                      kPartInstructions * gathered + result_instructions * product(results(tile)),
      .local_words = items * (product(turns, kWeightLoadWords * weight_loads +
                                                 loads * (reads_vectors() ? kVectorLoadWords : kElementLoadWords)) +
                              lane_parts) +
                     kPartReadWords * gathered,
      .matrix_clocks = cores_.clocks(product(items / cores_.wave(), turns, products))};
  const double bytes =
      product(down.window(tile.height).slots(), tile.slots, turns, chunk(), bytes_of(layer_.source.type));
  return filters(tile).estimate(
      effort, bytes, product(turns, kTurnLatencies) + kRoundLatencies * tile.warp_height / round_height(tile), device_);
}

std::vector<Candidate> FewOut::candidates() const {
  require(layer_.sum.term_channels() >= 8, "needs 8 source channels or more");
  const int most_rows = cores_.is_nvidia() && layer_.conv.prologue.is_present() ? 6 : 8;  // more would spill
  Shortlist list;
  for (const int rows : even_blocks(layer_.down.rows, {2, 4, 6, most_rows}, layer_.down.row_period())) {
    for (const int slots : {16, 32, 64, 128}) {
      for (const int items : {128, 256}) {
        const Tile tile{cores_.name(), items / cores_.wave() * wave_width(cores_) / slots * rows, slots, rows};
        if (tile.height == 0 || periods(tile) < 1 || !is_worth_trying(filters(tile).footprint, device_)) continue;
        if (layer_.fold_obstacle(box(tile))) continue;
        list.offer({rows, slots}, tile, estimate(tile).seconds);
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
  require(!layer_.fold.is_present() || group_size(tile) >= layer_.sum.columns(),
          "needs a work-item for each result channel to fold a padding");

  const int64_t unrolled = cores_.is_nvidia() && !device_.is_cpu ? 4 / window_rows(tile) : 1;
  KernelBuilder kernel = start_kernel("tiled_few_out", "tiled/few_out.cl", layer_.conv, device_);
  kernel.define("UNIT", cores_.is_nvidia() ? "tiled/few_out_warp.cl" : "tiled/few_out_wave.cl");
  kernel.define("LINES", lines());
  kernel.define("WARP_H", tile.warp_height);
  kernel.define("WARPS_W", tile.slots / wave_width(cores_));
  kernel.define("ROUND_H", round_height(tile));
  kernel.define("COLUMN_RUN", column_run());
  kernel.define("SLOTS_H", window_rows(tile));
  kernel.define("SLOT_PITCH", slot_pitch(tile));
  kernel.define("CHUNK_UNROLL", std::clamp<int64_t>(unrolled, 1, chunks()));
  kernel.define("SOURCE_HAS_VECTORS", reads_vectors() ? 1 : 0);
  kernel.define("LOCAL_ELEMENTS", local_elements(tile));
  add_buffer(layer_.source, kernel);
  describe_staged(layer_.source.type, layer_.source.type, kernel);
  cores_.describe(filters(tile).footprint, kernel, recipe);
  filters(tile).launch(1, estimate(tile), kernel, device_, recipe);
}

}  // namespace
}  // namespace tiled

constexpr Algorithm kFewOut = tiled::algorithm_of<tiled::OnEachCores<tiled::FewOut>>(
    "few_out", {Feature::fwd, Feature::bwd_data, kHalfTypes, Feature::groups, Feature::upsample, Feature::dynamic,
                Feature::strict_math, Feature::padded_source, Feature::padded_result, Feature::source_prologue,
                Feature::pixel_shuffle});

}  // namespace clconv::core
