#include <algorithm>

#include "algorithms/tiled/algorithms.hpp"
#include "algorithms/tiled/gradient.hpp"
#include "algorithms/tiled/tensor_cores.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace tiled {
namespace {

constexpr int kBaseRegisters = 48;  // of a work-item, for addresses and counters
constexpr int64_t kMostChannels = 16;
constexpr int64_t kMostTerms = 2048;

// Of a work-item. Words are those that it moves through the banks of local memory.
constexpr double kStepInstructions = 15;
constexpr double kGatherInstructions = 9, kGatherWords = 4.5;  // for one fragment of x
constexpr double kSumInstructions = 3;                         // for its share of a weight
constexpr double kWeightInstructions = 40;                     // to store one

struct Tile {
  std::string_view unit;
  int height = 1, width = 16, k = 16;
  int term_warps = 1, pixel_warps = 1;
  int splits = 1;

  int steps() const { return height * (width / 16); }
};

void spell(IdCodec& id, Tile& tile) {
  id.word(tile.unit);
  id.numbers("-#x#-k#-w#x#", {&tile.height, &tile.width, &tile.k, &tile.term_warps, &tile.pixel_warps});
  id.unless_one("-split#", tile.splits);
}

class FewWeights {
 public:
  FewWeights(const Conv& conv, const DeviceInfo& device)
      : conv_(conv),
        device_(device),
        down_(sliding_axis(conv, 1)),
        across_(sliding_axis(conv, 2)),
        cores_(conv, device) {
    require_tileable(conv);
    require(conv.group_c() <= kMostChannels, "takes at most ", kMostChannels, " input channels");
    require(terms() <= kMostTerms, "takes at most ", kMostTerms, " weights in a plane of a filter");
  }

  std::vector<Candidate> candidates() const;
  void build(std::string_view config, Recipe& recipe) const;

 private:
  int64_t terms() const { return down_.terms * across_.terms * conv_.group_c(); }
  int64_t term_tiles(const Tile& tile) const { return ceil_div(ceil_div(terms(), 8), tile.term_warps); }
  int64_t totals_pitch(const Tile& tile) const { return 8 * term_tiles(tile) * tile.term_warps + 1; }
  int64_t sums(const Tile& tile) const { return term_tiles(tile) * tile.k / 4; }

  Footprint footprint(const Tile& tile, const Gradient& gradient) const {
    const int64_t registers = sums(tile) + tile.k / 4 + 2 * term_tiles(tile) + kBaseRegisters;
    return {static_cast<int>(gradient.group_size), static_cast<int>(registers), 2 * gradient.local_elements};
  }

  Gradient gradient_of(const Tile& tile) const;
  void offer(Tile tile, Shortlist& list) const;

  const Conv& conv_;
  const DeviceInfo& device_;
  CorrelationAxis down_, across_;
  TensorCores cores_;
};

Gradient FewWeights::gradient_of(const Tile& tile) const {
  const Type type = conv_.x.type;
  Patch x{.type = type,
          .channels = conv_.group_c(),
          .rows = down_.window(tile.height, 0, down_.terms).slots(),
          .width = across_.window(tile.width, 0, across_.terms).slots()};
  x.interleave(conv_, conv_.x, x.channels, across_.origin);

  const bool is_turned = channels_are_fastest(conv_.y);
  Patch dy{.type = type,
           .channels = is_turned ? tile.width : tile.k,
           .rows = tile.height,
           .width = is_turned ? tile.k : tile.width};
  dy.read_vectors(conv_, is_turned ? turned(conv_.y) : conv_.y, 0, is_turned ? conv_.group_k() : tile.width);
  dy.plane_pitch = odd_vector_pitch(is_turned ? dy.width : dy.rows * dy.width, type);
  dy.row_pitch = is_turned ? dy.channels * dy.plane_pitch : dy.width;

  Gradient gradient{.conv = conv_,
                    .tile = {1, tile.height, tile.width, tile.k, static_cast<int>(conv_.group_c())},
                    .x = x,
                    .dy = dy,
                    .dy_is_turned = is_turned,
                    .group_size = int64_t{tile.term_warps} * tile.pixel_warps * kWarp,
                    .tile_terms = int64_t{16} * tile.steps() / tile.pixel_warps,
                    .truncates = true};
  const int64_t used = std::max(gradient.staged_elements(), 2 * totals_pitch(tile) * tile.k);
  gradient.local_elements = cores_.local_elements(used, gradient.group_size);
  return gradient;
}

void FewWeights::offer(Tile tile, Shortlist& list) const {
  const Gradient gradient = gradient_of(tile);
  const Footprint size = footprint(tile, gradient);
  if (!is_worth_trying(size, device_)) return;

  const double warp_steps = product(tile.steps(), tile.term_warps);
  const double tiles = product(term_tiles(tile)), products = tiles * tile.k / 16;
  const Effort multiplying{
      .instructions = warp_steps * kWarp * (kStepInstructions + tile.k / 16.0 + kGatherInstructions * tiles + products),
      .local_words = warp_steps * kWarp * (tile.k / 4.0 + kGatherWords * tiles),
      .matrix_clocks = cores_.clocks(warp_steps * products)};
  const Effort storing{.instructions = product(kSumInstructions, sums(tile), gradient.group_size) +
                                       product(kWeightInstructions, tile.k, terms())};
  tile.splits = gradient.splits(size, device_);
  list.offer({tile.k, tile.term_warps, tile.pixel_warps, tile.steps()}, tile,
             gradient.seconds(tile.splits, size, multiplying, storing, device_));
}

std::vector<Candidate> FewWeights::candidates() const {
  Shortlist list;
  for (const int k : even_blocks(conv_.group_k(), {32, 64, 96}, 16)) {
    for (const int term_warps : {1, 2, 4, 8}) {
      for (const int pixel_warps : {4 / term_warps, 8 / term_warps}) {
        for (const int pixels : {64, 128, 256}) {
          for (const int width : {16, 32, 64, pixels}) {
            const Tile tile{cores_.name(), pixels / width, width, k, term_warps, pixel_warps};
            if (pixel_warps > 0 && tile.steps() >= 2 * pixel_warps) offer(tile, list);
          }
        }
      }
    }
  }
  return plausible(list, device_);
}

void FewWeights::build(std::string_view config, Recipe& recipe) const {
  const Tile tile = read_id(config, Tile{cores_.name()});
  require(tile.width % 16 == 0 && tile.k % 16 == 0 && tile.steps() % tile.pixel_warps == 0,
          "needs a tile that steps of 16 pixels by 16 channels divide, with as many for each warp");
  require(tile.term_warps * tile.pixel_warps <= kWarp, "takes at most ", kWarp, " warps");

  const Gradient gradient = gradient_of(tile);
  claim_unrolled(footprint(tile, gradient), device_, recipe);
  KernelBuilder kernel = start_kernel("tiled_gradient", "tiled/gradient_kernel.cl", conv_, device_);
  kernel.define("TERM_WARPS", tile.term_warps);
  kernel.define("TERM_TILES", term_tiles(tile));
  kernel.define("TOTALS_PITCH", totals_pitch(tile));
  kernel.define("STEP_UNROLL", device_.is_cpu ? 1 : std::min(tile.steps() / tile.pixel_warps, 4));
  const Stager stager(conv_.x.type, conv_.x.type, cores_.copy(), device_, kernel, recipe);
  cores_.describe(kernel, recipe);
  kernel.define("UNIT", "tiled/few_weights.cl");
  gradient.launch(tile.splits, stager, kernel, device_, recipe);
}

}  // namespace
}  // namespace tiled

constexpr Algorithm kFewWeights = tiled::algorithm_of<tiled::FewWeights>(
    "few_weights", {Feature::bwd_weights, kHalfTypes, Feature::groups, Feature::dynamic, Feature::strict_math});

}  // namespace clconv::core
