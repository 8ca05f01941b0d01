#include <algorithm>
#include <array>

#include "algorithms/common/long_sum.hpp"
#include "algorithms/tiled/algorithms.hpp"
#include "algorithms/tiled/matrix_kernels.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace tiled {
namespace {

constexpr int kBaseRegisters = 56;  // of a work-item, for addresses and counters
constexpr int64_t kMostChannels = 16;
constexpr int64_t kMostSteps = 128;
constexpr int64_t kMostUnrolledSteps = 12;
constexpr int kPatchAlignment = 8;  // columns, for its vectors
constexpr int kSlabColumns = 16;

// Of a work-item. Words are those that it moves through the banks of local memory.
constexpr double kTileInstructions = 150;
constexpr double kStepInstructions = 4, kStepWords = 3;  // to find the step's terms
constexpr double kRowInstructions = 8, kRowWords = 4.5;  // to gather four words of the source
constexpr double kSumInstructions = 3;
constexpr double kStoreInstructions = 4, kStoreWords = 8;
constexpr double kFoldInstructions = 10, kFoldWords = 3;  // for each sum of a tile that meets a padding mode
constexpr double kTripLatencies = 3;

struct Tile {
  std::string_view unit;
  int height = 1, width = 16, columns = 32, warp_height = 1;
};

void spell(IdCodec& id, Tile& tile) {
  id.word(tile.unit);
  id.numbers("-#x#-k#-r#", {&tile.height, &tile.width, &tile.columns, &tile.warp_height});
}

class FewIn {
 public:
  FewIn(const Conv& conv, const MatrixCores& cores)
      : cores_(cores), device_(cores.device()), layer_(conv, dealt_shuffle_of(conv)) {
    require(layer_.sum.term_channels() <= kMostChannels, "takes at most ", kMostChannels, " source channels");
    require(layer_.deep.divisor == 1 && layer_.down.divisor == 1 && layer_.across.divisor == 1,
            "takes no strided gradient or upsampling");
    require(steps() <= kMostSteps, "takes sums of at most ", 16 * kMostSteps, " terms");
    require_no(inaccuracy(layer_.sum.phase_terms(), accurate_terms(conv)));
  }

  std::vector<Candidate> candidates() const;
  void build(std::string_view config, Recipe& recipe) const;

 private:
  /// Every pixel's window must start at a whole word.
  int64_t pixel_pitch() const {
    return layer_.sum.term_channels() + layer_.sum.term_channels() * layer_.across.phase_row_step() % 2;
  }

  /// The terms that stand for one row of the filter: whole words of the patch, or whole pairs of words.
  int64_t run() const {
    return round_up(patch(Tile{}).skew % 2 + layer_.across.window(1).slots() * pixel_pitch(),
                    cores_.is_nvidia() ? 2 : 4);
  }

  int64_t steps() const { return ceil_div(layer_.filter_rows() * run(), 16); }
  Box box(const Tile& tile) const { return {1, tile.height, tile.width, layer_.conv.rank == 1, kPatchAlignment}; }
  int sums(const Tile& tile) const { return tile.warp_height * (tile.columns * wave_width(cores_) / cores_.wave()); }

  int group_size(const Tile& tile) const {
    const double waves = product(tile.width / wave_width(cores_), tile.height / tile.warp_height);
    return static_cast<int>(std::min(waves * cores_.wave(), kAbsurdSize));
  }

  Patch patch(const Tile& tile) const {
    Patch patch = layer_.patch(box(tile), layer_.sum.term_channels(), layer_.source.type);
    patch.is_held = cores_.holds_copies();
    patch.interleave(layer_.conv, layer_.source, pixel_pitch(), layer_.across.window(1).first);
    return patch;
  }

  int64_t filter_pitch() const { return cores_.is_nvidia() ? odd_vector_pitch(16 * steps(), Type::f16) : 16 * steps(); }

  int64_t local_elements(const Tile& tile) const {
    const int64_t patches = (cores_.holds_copies() ? 1 : 2) * layer_.deep.terms * patch(tile).elements();
    const int64_t overrun = cores_.is_nvidia() ? 0 : 8;  // for the masked end of the last run
    return with_mailboxes(tile.columns * filter_pitch() + patches + overrun, group_size(tile), cores_);
  }

  /// The registers of a work-item's operands in one step: its pixels of one row, and all of its weights.
  int pixel_words() const { return cores_.is_nvidia() ? 4 : cores_.b_words(); }
  int weight_words(const Tile& tile) const {
    return cores_.is_nvidia() ? tile.columns / 4 : tile.columns / cores_.instruction().m * cores_.a_words();
  }

  /// The registers for the epilogue's constants of a lane's channels, where they meet a tile that is held.
  int constants(const Tile& tile) const {
    if (!cores_.holds_copies()) return 0;
    const Epilogue& epilogue = layer_.conv.epilogue;
    const std::array uses = {epilogue.bias.has_value(), epilogue.scales, epilogue.act.kind == Activation::prelu};
    return static_cast<int>(std::ranges::count(uses, true)) * (sums(tile) / tile.warp_height);
  }

  ResidentFilters filters(const Tile& tile) const {
    const int64_t held = layer_.deep.terms * held_registers(patch(tile), layer_.source, group_size(tile));
    const int64_t registers = sums(tile) + tile.warp_height * pixel_words() + held + constants(tile) + kBaseRegisters;
    const int64_t slab = layer_.fold.is_present() ? int64_t{tile.height} * tile.width * kSlabColumns : 0;
    const Footprint footprint{group_size(tile), static_cast<int>(registers),
                              2 * local_elements(tile) + 64 * steps() + 4 * slab};
    return {layer_, box(tile), tile.columns, filter_pitch(), tile.columns * filter_pitch(), footprint};
  }

  int channel_vector() const { return layer_.result_vector(kChannel, layer_.sum.columns()); }
  int result_vector() const {
    return std::max(channel_vector(), cores_.is_nvidia() ? layer_.result_vector(kWidth, 2) : 1);
  }
  Estimate estimate(const Tile& tile) const;

  const MatrixCores& cores_;
  const DeviceInfo& device_;
  Layer layer_;
};

Estimate FewIn::estimate(const Tile& tile) const {
  const double items = group_size(tile), rows = tile.warp_height, lane_sums = sums(tile);
  const double products = lane_sums / cores_.lane_sums(), gathers = rows * pixel_words() / 4;
  const StagingCost source = staging_cost(patch(tile), layer_.source, group_size(tile), device_);
  const double planes = product(layer_.deep.terms), stores = lane_sums / result_vector();
  const double folded = items * lane_sums * layer_.folding_share(box(tile));
  const Effort effort{
      .instructions = planes * source.instructions + kFoldInstructions * folded +
                      items * (product(steps(), kStepInstructions + kRowInstructions * gathers +
                                                    weight_words(tile) / 4.0 + products) +
                               kSumInstructions * lane_sums + kStoreInstructions * stores + kTileInstructions),
      .local_words =
          items * (product(steps(), kStepWords + kRowWords * gathers + weight_words(tile)) + kStoreWords * stores) +
          planes * product(patch(tile).elements()) + kFoldWords * folded,
      .matrix_clocks = cores_.clocks(product(items / cores_.wave(), 16 * steps() / cores_.instruction().k, products))};
  return filters(tile).estimate(effort, planes * source.bytes, 1 + kTripLatencies * planes * source.round_trips,
                                device_);
}

std::vector<Candidate> FewIn::candidates() const {
  Shortlist list;
  for (const int columns : even_blocks(layer_.sum.columns(), {32, 64, 128}, 32)) {
    for (const int rows : {1, 2, 4}) {
      for (const int width : {16, 32}) {
        for (const int items : {128, 256}) {
          const int height = std::max(items / cores_.wave() * wave_width(cores_) / width, 1) * rows;
          const Tile tile{cores_.name(), height, width, columns, rows};
          if (layer_.fold_obstacle(box(tile)) || !is_worth_trying(filters(tile).footprint, device_)) continue;
          list.offer({columns, rows, group_size(tile)}, tile, estimate(tile).seconds);
        }
      }
    }
  }
  return plausible(list, device_);
}

void FewIn::build(std::string_view config, Recipe& recipe) const {
  const Tile tile = read_id(config, Tile{cores_.name()});
  require(tile.width % 16 == 0 && tile.columns % 32 == 0 && tile.height % tile.warp_height == 0,
          "needs a tile that warps of 16 pixels by 32 channels divide");

  KernelBuilder kernel = start_kernel("tiled_few_in", "tiled/few_in.cl", layer_.conv, device_);
  kernel.define("UNIT", cores_.is_nvidia() ? "tiled/few_in_warp.cl" : "tiled/few_in_wave.cl");
  if (!cores_.is_nvidia()) kernel.define("TERMS_ARE_KNOWN", cores_.b_terms() == 16 && steps() <= kMostUnrolledSteps);
  kernel.define("WARP_H", tile.warp_height);
  kernel.define("RUN", run());
  kernel.define("PIXEL_PITCH", pixel_pitch());
  kernel.define("SLOTS_W", layer_.across.window(1).slots());
  kernel.define("STEP_UNROLL", device_.is_cpu ? 1 : steps() <= kMostUnrolledSteps ? steps() : 4);
  kernel.define("CHANNEL_VECTORS", channel_vector() > 1 ? 1 : 0);
  kernel.define("LOCAL_ELEMENTS", local_elements(tile));
  if (layer_.fold.is_present()) kernel.define("SLAB_COLUMNS", kSlabColumns);
  const Stager stager(cores_, kernel, recipe);
  stager.patch("patch_", patch(tile), layer_.source, group_size(tile));
  cores_.describe(filters(tile).footprint, kernel, recipe);
  filters(tile).launch(result_vector(), estimate(tile), kernel, device_, recipe);
}

}  // namespace
}  // namespace tiled

constexpr Algorithm kFewIn = tiled::algorithm_of<tiled::OnEachCores<tiled::FewIn>>(
    "few_in", {Feature::fwd, Feature::bwd_data, kHalfTypes, Feature::groups, Feature::upsample, Feature::dynamic,
               Feature::strict_math, Feature::padded_source, Feature::padded_result, Feature::pixel_shuffle});

}  // namespace clconv::core
