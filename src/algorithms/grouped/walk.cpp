#include "algorithms/grouped/walk.hpp"

#include <algorithm>

#include "algorithms/common/instructions.hpp"
#include "algorithms/common/long_sum.hpp"
#include "algorithms/common/split_sum.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

constexpr int kBaseRegisters = 20;            // of a work-item, for addresses and counters
constexpr int64_t kByteChannelRegisters = 3;  // for the scale, the bias and the zero points that come with bytes
constexpr int64_t kMostPacks = 64;            // the bits of a mask
constexpr int64_t kMostWalkTerms = 32768;     // so that a walk's sums stay accurate
constexpr int64_t kNarrowDilation = 4;        // up to which vectors along a row are worth the columns between the taps
constexpr int kDotTerms = 4;

int64_t spacing_of(const CorrelationAxis& axis) { return axis.row_step == 1 && axis.divisor == 1 ? axis.term_step : 1; }

/// The tiles of `length` results that cover an axis, where `spacing` of them interleave.
int64_t tiles_of(const CorrelationAxis& axis, int64_t length, int64_t spacing) {
  return std::min(ceil_div(axis.rows, length * spacing) * spacing, axis.rows);
}

int64_t walk_results(const Walk& walk) { return int64_t{walk.band_rows} * walk.tile_w * walk.images; }

/// The additions in a row of one walk in bwd-weights, and of adding up the work-items' sums.
int64_t part_terms(const Walk& walk) { return walk_results(walk) + walk.spot_lanes; }

Obstacle dots_obstacle(const Walk& walk, const Stencil& stencil) {
  if (!stencil.has_bytes || stencil.computes_filter || stencil.has_depth() || walk.across_images) {
    return "has dot products only for bytes, in fwd and bwd-data of 1D and 2D layers, and not across images";
  }
  if (stencil.source_vector(kChannel, stencil.group_sources) % kDotTerms != 0) {
    return "needs a channels-last source for dot products, with groups that are aligned to 4 channels";
  }
  if (stencil.group_results % walk.channels != 0) return concat("c", walk.channels, " does not divide a group");
  if (stencil.source_has_zero && stencil.height.divisor * stencil.width.divisor > 1) {
    return "takes no dot products of a source with a zero point, if there are gaps between its elements";
  }
  return {};
}

Obstacle vector_obstacle(const Walk& walk, const Stencil& stencil) {
  if (walk.across_images && walk.channels > 1) return "takes one channel across images";
  if (walk.images > 1 &&
      std::min(stencil.source_vector(kOuter, walk.images), stencil.result_vector(kOuter, walk.images)) != walk.images) {
    return concat("cannot move ", walk.images, " images as one vector");
  }
  if (walk.channels == 1) return {};
  const bool whole_groups = walk.channels % stencil.group_results == 0 || stencil.group_results % walk.channels == 0;
  if ((stencil.group_sources > 1 && !walk.dots) || !whole_groups ||
      stencil.result_vector(kChannel, walk.channels) != walk.channels ||
      (walk.source_vector > 1 && stencil.source_vector(kChannel, walk.source_vector) != walk.source_vector)) {
    return concat("cannot move ", walk.channels, " channels as one vector");
  }
  return {};
}

void describe_products(const Walk& walk, const Stencil& stencil, const DeviceInfo& device, KernelBuilder& kernel,
                       Recipe& recipe) {
  kernel.define("PRODUCTS", walk.dots ? "grouped/walk_dots.cl" : "grouped/walk_floats.cl");
  if (!walk.dots) return;
  const DotProduct dot = dot_product_of(device);
  kernel.define("DOT_PRODUCT", dot.file);
  kernel.define("FILTER_IS_WORDS", stencil.has_filter_of_words());
  if (dot.path) recipe.paths.insert(*dot.path);
}

void describe(const Walk& walk, const Stencil& stencil, KernelBuilder& kernel) {
  kernel.define("CHANNELS", walk.channels);
  kernel.define("IMAGES", walk.images);
  kernel.define("ACROSS_IMAGES", walk.across_images);
  kernel.define("NUMBER_TYPE", walk.dots ? "int" : "float");
  kernel.define("LAYER_SOURCES", walk.dots ? kDotTerms : 1);
  kernel.define("PIXEL_TERMS", walk.pixel_terms);
  kernel.define("PIXEL_SUMS", walk.pixel_sums);
  kernel.define("MEETS_GAPS", walk.meets_gaps(stencil));
  kernel.define("CHANNEL_LANES", walk.channel_lanes);
  kernel.define("CHANNEL_BLOCKS", walk.channel_blocks);
  kernel.define("SOURCE_PACK", walk.source_vector);
  kernel.define("PACK_COLUMNS", walk.pack_columns);
  kernel.define("RESULT_PACK", walk.result_vector);

  kernel.define("HAS_DEPTH", stencil.has_depth());

  kernel.define("TILE_H", walk.tile_h);
  kernel.define("SPACING_H", walk.spacing_h);
  kernel.define("LINES", walk.lines);
  kernel.define("WINDOW", walk.window);
  kernel.define("WARM_UP_ROWS", walk.warm_up_rows);

  kernel.define("TILE_W", walk.tile_w);
  kernel.define("SPACING_W", walk.spacing_w);
  kernel.define("SPAN", walk.span);
  kernel.define("RAGGED", stencil.dynamic || walk.strips * walk.tile_w != stencil.width.rows);
  kernel.define("COLUMN_MASK", walk.packs > 32 ? "ulong" : "uint");

  kernel.size("STRIPS", walk.strips);
  kernel.size("BANDS", walk.bands);
  kernel.size("BAND_ROWS", walk.band_rows);
  kernel.size("SPOTS", walk.spots);
}

}  // namespace

void spell(IdCodec& id, WalkConfig& config) {
  id.word("walk");
  id.flag("-dot", config.dots);
  id.numbers("-c#", {&config.channels});
  config.across_images = id.optional("-n#", config.across_images, {&config.images});
  id.numbers("-#x#-r#", {&config.tile_h, &config.tile_w, &config.band_rows});
  id.numbers("-g#x#", {&config.channel_lanes, &config.spot_lanes});
  id.unless_one("-split#", config.splits);
}

Walk::Walk(const Stencil& stencil, const WalkConfig& config)
    : WalkConfig(config), height(stencil.height), width(stencil.width) {
  const bool has_row_vectors = stencil.source_vector(kWidth, width.advance(tile_w)) > 1;
  spacing_h = spacing_of(height);
  spacing_w = has_row_vectors && width.term_step <= kNarrowDilation ? 1 : spacing_of(width);
  height.term_step /= spacing_h;
  width.term_step /= spacing_w;

  pixel_results = channels * images;
  pixel_sums = pixel_results + (dots && stencil.filter_has_zero ? 1 : 0);
  pixel_terms = dots ? 1 : pixel_results;
  if (dots) {
    source_vector = kDotTerms;
    result_vector = channels;
  } else if (images > 1) {
    source_vector = result_vector = images;
  } else if (channels > 1) {
    source_vector = static_cast<int>(ceil_div(channels, stencil.group_results));
    result_vector = channels;
  } else if (spacing_w == 1) {
    source_vector = stencil.source_vector(kWidth, width.advance(tile_w));
    result_vector = stencil.result_vector(kWidth, tile_w);
  }
  pack_columns = pixel_results > 1 || dots ? 1 : source_vector;
  start_w = width.start(pack_columns);
  span = width.window(tile_w).end - start_w;
  packs = ceil_div(span, pack_columns);

  // A step's lines end with the last that the window's top rows need. Earlier steps have loaded those before them.
  layers = ceil_div(stencil.group_sources, dots ? kDotTerms : 1) * stencil.depth.terms;
  weights = product(layers, height.terms, width.terms, channels);
  lines = height.advance(tile_h);
  earlier_lines = height.window(tile_h).end - height.start() - lines;
  start_h = height.start() + earlier_lines * spacing_h;
  window = tile_h + height.reach() / height.row_step;
  warm_up_rows = round_up(window - tile_h, height.row_period());

  strips = tiles_of(width, tile_w, spacing_w);
  bands = tiles_of(height, band_rows, spacing_h);
  spots = strips * bands * stencil.depth.rows * (stencil.batch / images);
  channel_blocks = ceil_div(stencil.result_channels(), int64_t{channel_lanes} * channels);
}

int64_t Walk::unpacked_columns() const {
  CorrelationAxis unpadded = width;
  unpadded.origin = 0;
  return unpadded.window(tile_w).end;
}

int64_t Walk::work_groups(const Stencil& stencil) const {
  return channel_blocks * (stencil.computes_filter ? splits : ceil_div(spots, spot_lanes));
}

Footprint Walk::footprint(const Stencil& stencil) const {
  const double packed_bytes = product(layers, lines, packs, std::max(source_vector * bytes_of(stencil.source.type), 4));
  const double unpacked = product(layers, lines, unpacked_columns(), pixel_terms);
  const double rows = product(window + (stencil.computes_filter ? tile_h : 0), tile_w, pixel_sums);
  // Of the columns, each with its address, where they are no constants.
  const int64_t offsets = across_images     ? 2 * (packs + (stencil.computes_filter ? 2 : 1) * tile_w)
                          : stencil.repeats ? 2 * packs
                                            : 0;
  const int64_t affines = stencil.prologue.affine ? 2 * (pixel_results > 1 ? source_vector : 1) : 0;
  const int64_t epilogues = stencil.has_bytes && !stencil.computes_filter ? kByteChannelRegisters * channels : 0;
  const double registers = kBaseRegisters + 2 * product(layers) + weights + packed_bytes / 4 + unpacked + rows +
                           product(offsets + affines + epilogues);
  const double floats = stencil.computes_filter ? weights * (group_size() + 1) : weights * channel_lanes + group_size();
  return footprint_of(group_size(), registers, floats * 4);
}

Obstacle Walk::obstacle(const Stencil& stencil, const DeviceInfo& device) const {
  if (tile_h % height.row_period() != 0 || tile_w % width.row_period() != 0 || band_rows % height.row_period() != 0) {
    return "its tile and its band must hold whole phases of the stride";
  }
  if (splits > 1 && !stencil.computes_filter) return "splits only bwd-weights";
  if (Obstacle found = dots ? dots_obstacle(*this, stencil) : Obstacle{}) return found;
  if (Obstacle found = vector_obstacle(*this, stencil)) return found;
  if (walk_results(*this) > kMostWalkTerms) return concat("a walk has at most ", kMostWalkTerms, " results");
  const int64_t terms = stencil.computes_filter ? walk_results(*this) : stencil.group_sources * stencil.taps();
  if (Obstacle found = dots ? Obstacle{} : inexactness(terms, stencil.exact_terms)) return found;
  if (stencil.computes_filter) {
    if (Obstacle found = part_inaccuracy(part_terms(*this), stencil.most_terms)) return found;
  }
  if (packs > kMostPacks) return concat("a strip loads at most ", kMostPacks, " vectors of a row");
  return unrolled_obstacle(footprint(stencil), kMostStencilRegisters, device);
}

void build_walk(const Conv& conv, const DeviceInfo& device, std::string_view config, Recipe& recipe) {
  const Walk walk(stencil_of(conv), read_id<WalkConfig>(config));
  require_no(walk.obstacle(stencil_of(conv), device));
  const SplitSum split(conv, output_of(conv), walk.splits, recipe);
  const Stencil stencil = stencil_of(split.partial_conv());

  KernelBuilder kernel =
      stencil.computes_filter
          ? start_kernel("depthwise_walk_filter", "grouped/walk_filter.cl", conv, device)
          : start_kernel("depthwise_walk", "grouped/walk_results.cl", conv, device, walk.dots ? Type::i32 : Type::f32);
  describe(split.partial_conv(), walk.height.counted_from(walk.height.start() + walk.earlier_lines), walk.start_h,
           walk.width.counted_from(walk.start_w), walk.start_w, kernel);
  describe(walk, stencil, kernel);
  // The vectoriser of Intel's runtime for CPUs miscompiles the loop that skips.
  kernel.define("SKIPS_PADDING",
                !walk.meets_gaps(stencil) && !(device.real().is_cpu && device.platform.starts_with("Intel")));
  add_output(split.partials(), kernel, stencil.computes_filter ? 1 : walk.result_vector);
  if (stencil.computes_filter) {
    split.describe({walk.splits, true}, kernel);
    const int64_t walks = ceil_div(walk.spots, int64_t{walk.splits} * walk.spot_lanes);
    kernel.define("BLOCK_WALKS", block_parts(conv, part_terms(walk), walks));
  } else {
    describe_products(walk, stencil, device, kernel, recipe);
  }
  claim(walk.footprint(stencil), device, recipe);
  constexpr int kMostLimitedTaps = 25;  // larger filters outgrow the estimate, and would spill
  if (stencil.taps() <= kMostLimitedTaps)
    limit_registers(with_least_registers(walk.footprint(stencil)), device, kernel);
  kernel.launch(recipe, walk.work_groups(stencil), walk.group_size(), walk_estimate(walk, conv, device));
  split.finish(device, recipe);
}

}  // namespace clconv::core
