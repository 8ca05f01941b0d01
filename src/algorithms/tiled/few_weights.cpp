#include <algorithm>

#include "algorithms/tiled/algorithms.hpp"
#include "algorithms/tiled/gradient.hpp"
#include "algorithms/tiled/matrix_kernels.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace tiled {
namespace {

constexpr int kBaseRegisters = 48;  // of a work-item, for addresses and counters
constexpr int64_t kMostChannels = 16;
constexpr int64_t kMostTerms = 2048;
constexpr int kMostWarps = 32;

// Of a work-item. Words are those that it moves through the banks of local memory.
constexpr double kStepInstructions = 15;
constexpr double kGatherInstructions = 9, kGatherWords = 4.5;  // for two words of x, element by element
constexpr double kBundleInstructions = 3, kBundleWords = 2;    // or as a bundle
constexpr double kSumInstructions = 3;                         // for its share of a weight
constexpr double kWeightInstructions = 40;                     // to store one

struct Tile {
  std::string_view unit;
  int height = 1, width = 16, k = 16;
  int term_warps = 1, pixel_warps = 1;
  int splits = 1;
};

void spell(IdCodec& id, Tile& tile) {
  id.word(tile.unit);
  id.numbers("-#x#-k#-w#x#", {&tile.height, &tile.width, &tile.k, &tile.term_warps, &tile.pixel_warps});
  id.unless_one("-split#", tile.splits);
}

class FewWeights {
 public:
  FewWeights(const Conv& conv, const MatrixCores& cores)
      : conv_(conv),
        cores_(cores),
        device_(cores.device()),
        down_(sliding_axis(conv, 1)),
        across_(sliding_axis(conv, 2)) {
    require_tileable(conv);
    require(conv.group_c() <= kMostChannels, "takes at most ", kMostChannels, " input channels");
    require(terms() <= kMostTerms, "takes at most ", kMostTerms, " weights in a plane of a filter");
  }

  std::vector<Candidate> candidates() const;
  void build(std::string_view config, Recipe& recipe) const;

 private:
  int64_t terms() const { return down_.terms * across_.terms * conv_.group_c(); }
  int block_k() const { return cores_.instruction().m; }
  int block_terms() const { return cores_.instruction().n; }
  int images() const { return cores_.is_nvidia() ? 1 : kStepImages; }
  int narrowest() const { return cores_.is_nvidia() ? 16 : 8; }  // a whole step, and whole vectors
  int steps(const Tile& tile) const { return tile.height * (tile.width * images() / 16); }
  int64_t term_tiles(const Tile& tile) const { return ceil_div(ceil_div(terms(), block_terms()), tile.term_warps); }
  int64_t totals_pitch(const Tile& tile) const { return block_terms() * term_tiles(tile) * tile.term_warps + 1; }
  int64_t sums(const Tile& tile) const { return term_tiles(tile) * (tile.k / block_k()) * cores_.lane_sums(); }

  /// The registers of a work-item's operands in one step: all of dy, and one block of x.
  int dy_words(const Tile& tile) const { return tile.k / block_k() * (cores_.is_nvidia() ? 4 : cores_.a_words()); }
  int x_words() const { return cores_.is_nvidia() ? 2 : cores_.b_words(); }

  Footprint footprint(const Tile& tile, const Gradient& gradient, bool sets_sums_aside = false) const {
    const int64_t operands =
        x_words() * term_tiles(tile) + (cores_.is_nvidia() ? dy_words(tile) : 2 * cores_.a_words());
    const int64_t registers =
        (sets_sums_aside ? 2 : 1) * sums(tile) + operands + gradient.held_registers() + kBaseRegisters;
    return {static_cast<int>(gradient.group_size), static_cast<int>(registers), 2 * gradient.local_elements};
  }

  /// Only NVIDIA's kernels may spill the sums that are set aside.
  bool doubles_sums(const Tile& tile, const Gradient& gradient) const {
    return !cores_.is_nvidia() && gradient.block_tiles(tile.splits) > 0;
  }

  Patch dy_patch(const Tile& tile) const;
  Gradient gradient_of(const Tile& tile) const;
  Estimate estimate(const Tile& tile, const Gradient& gradient, const Footprint& size) const;
  void offer(Tile tile, Shortlist& list) const;

  const Conv& conv_;
  const MatrixCores& cores_;
  const DeviceInfo& device_;
  CorrelationAxis down_, across_;
};

Patch FewWeights::dy_patch(const Tile& tile) const {
  const bool is_turned = channels_are_fastest(conv_.y);
  const int bundle = cores_.is_nvidia() ? 1 : cores_.a_bundle();
  Patch dy{.type = conv_.y.type,
           .channels = is_turned ? tile.width : tile.k,
           .images = images() / bundle,
           .rows = tile.height,
           .width = is_turned ? tile.k : tile.width,
           .is_held = cores_.holds_copies(),
           .bundle = bundle};
  dy.read_vectors(conv_, is_turned ? turned(conv_.y) : conv_.y, 0, is_turned ? conv_.group_k() : tile.width);
  if (cores_.is_nvidia() && !is_turned) {  // which ldmatrix takes as it is
    dy.plane_pitch = odd_vector_pitch(dy.rows * dy.width, dy.type);
    dy.row_pitch = dy.width;
    return dy;
  }
  const int64_t pixel_pitch = odd_vector_pitch(int64_t{tile.k} * bundle, dy.type) / bundle;
  dy.plane_pitch = is_turned ? pixel_pitch : 1;
  dy.column_pitch = is_turned ? 1 : pixel_pitch;
  dy.row_pitch = tile.width * pixel_pitch;
  return dy;
}

Gradient FewWeights::gradient_of(const Tile& tile) const {
  Patch x{.type = conv_.x.type,
          .channels = conv_.group_c(),
          .rows = down_.window(tile.height, 0, down_.terms).slots(),
          .width = across_.window(tile.width, 0, across_.terms).slots(),
          .is_held = cores_.holds_copies(),
          .bundle = images()};
  x.read_input(conv_);
  x.interleave(conv_, conv_.x, x.channels, across_.origin);

  Gradient gradient{.conv = conv_,
                    .tile = {images(), tile.height, tile.width, tile.k, static_cast<int>(conv_.group_c())},
                    .x = x,
                    .dy = dy_patch(tile),
                    .dy_is_turned = channels_are_fastest(conv_.y),
                    .group_size = int64_t{tile.term_warps} * tile.pixel_warps * cores_.wave(),
                    .tile_terms = int64_t{16} * steps(tile) / tile.pixel_warps,
                    .truncates = true};
  const int64_t totals = totals_pitch(tile) * (cores_.is_nvidia() ? tile.k : block_k());
  gradient.local_elements =
      with_mailboxes(std::max(gradient.staged_elements(), 2 * totals), gradient.group_size, cores_);
  return gradient;
}

Estimate FewWeights::estimate(const Tile& tile, const Gradient& gradient, const Footprint& size) const {
  const double warp_steps = product(steps(tile), tile.term_warps), item_steps = warp_steps * cores_.wave();
  const double gathers = product(term_tiles(tile), x_words()) / 2, products = ratio(sums(tile), cores_.lane_sums());
  const double gather_instructions = cores_.is_nvidia() ? kGatherInstructions : kBundleInstructions;
  const double gather_words = cores_.is_nvidia() ? kGatherWords : kBundleWords;
  const Effort multiplying{.instructions = item_steps * (kStepInstructions + dy_words(tile) / 4.0 +
                                                         gather_instructions * gathers + products),
                           .local_words = item_steps * (dy_words(tile) + gather_words * gathers),
                           .matrix_clocks = cores_.clocks(warp_steps * products * 16 / cores_.instruction().k)};
  const Effort storing{.instructions = product(kSumInstructions, sums(tile), gradient.group_size) +
                                       product(kWeightInstructions, tile.k, terms())};
  return gradient.estimate(tile.splits, size, multiplying, storing, device_);
}

void FewWeights::offer(Tile tile, Shortlist& list) const {
  const Gradient gradient = gradient_of(tile);
  Footprint size = footprint(tile, gradient);
  if (!is_worth_trying(size, device_)) return;
  tile.splits = gradient.splits(size, device_);
  if (doubles_sums(tile, gradient)) {
    size = footprint(tile, gradient, true);
    if (!is_worth_trying(size, device_)) return;
  }
  list.offer({tile.k, tile.term_warps, tile.pixel_warps, steps(tile)}, tile,
             gradient.seconds(tile.splits, estimate(tile, gradient, size), device_));
}

std::vector<Candidate> FewWeights::candidates() const {
  Shortlist list;
  for (const int k : even_blocks(conv_.group_k(), {32, 64, 96}, 16)) {
    for (const int term_warps : {1, 2, 4, 8, 16, 32}) {
      for (const int items : {128, 256}) {
        const int pixel_warps = items / cores_.wave() / term_warps;
        for (const int pixels : {64 / images(), 128 / images(), 256 / images()}) {
          for (const int width : {narrowest(), 2 * narrowest(), 4 * narrowest(), pixels}) {
            const Tile tile{cores_.name(), pixels / width, width, k, term_warps, pixel_warps};
            if (pixel_warps > 0 && steps(tile) >= 2 * pixel_warps) offer(tile, list);
          }
        }
      }
    }
  }
  return plausible(list, device_);
}

void FewWeights::build(std::string_view config, Recipe& recipe) const {
  const Tile tile = read_id(config, Tile{cores_.name()});
  require(tile.width % narrowest() == 0 && tile.k % 16 == 0 && steps(tile) % tile.pixel_warps == 0,
          "needs a tile that ", narrowest(), " pixels by 16 channels divide, with as many for each warp");
  require(tile.term_warps * tile.pixel_warps <= kMostWarps, "takes at most ", kMostWarps, " warps");

  const Gradient gradient = gradient_of(tile);
  claim_unrolled(footprint(tile, gradient), device_, recipe);
  KernelBuilder kernel = start_kernel("tiled_gradient", "tiled/gradient_kernel.cl", conv_, device_);
  kernel.define("TERM_WARPS", tile.term_warps);
  kernel.define("TERM_TILES", term_tiles(tile));
  kernel.define("TOTALS_PITCH", totals_pitch(tile));
  kernel.define("STEP_UNROLL", device_.is_cpu ? 1 : std::min(steps(tile) / tile.pixel_warps, 4));
  const Stager stager(cores_, kernel, recipe);
  const Footprint size = footprint(tile, gradient, doubles_sums(tile, gradient));
  cores_.describe(size, kernel, recipe);
  kernel.define("UNIT", cores_.is_nvidia() ? "tiled/few_weights_warp.cl" : "tiled/few_weights_wave.cl");
  gradient.launch(tile.splits, estimate(tile, gradient, size), stager, kernel, device_, recipe);
}

}  // namespace
}  // namespace tiled

constexpr Algorithm kFewWeights = tiled::algorithm_of<tiled::OnEachCores<tiled::FewWeights>>(
    "few_weights", {Feature::bwd_weights, kHalfTypes, Feature::groups, Feature::dynamic, Feature::strict_math,
                    Feature::padded_source});

}  // namespace clconv::core
