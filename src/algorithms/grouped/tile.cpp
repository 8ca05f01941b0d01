#include "algorithms/grouped/tile.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "algorithms/common/long_sum.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

constexpr int kBaseRegisters = 24;  // of a work-item, for addresses and counters
constexpr int kWidestPiece = 4;
constexpr int kRowRun = 8;  // under a tall filter, a wave with so few rows can skip their padding
constexpr int64_t kBanks = 32;
constexpr int64_t kLongestSpan = 256,
                  kMostRowProducts = 2048;  // beyond these, the kernel would only be slow to compile
constexpr int64_t kMostTerms = 32768;       // of a result

/// Pads the planes so that neighbouring work-items, which take `item_rows` rows of each, read different banks.
void choose_pitches(Planes& planes, int64_t item_rows) {
  planes.row_pitch = (ceil_div(planes.columns, planes.piece) | 1) * planes.piece;
  const int64_t spare_rows = ((item_rows - planes.rows) % kBanks + kBanks) % kBanks;
  planes.plane_pitch = planes.rows * planes.row_pitch + spare_rows * planes.row_pitch % kBanks;
}

void describe(const Planes& planes, const KernelBuilder::Side& side) {
  side.define("SIDE_PLANES", planes.count);
  side.define("SIDE_ROWS", planes.rows);
  side.define("SIDE_WIDTH", planes.columns);
  side.define("SIDE_ROW_PITCH", planes.row_pitch);
  side.define("SIDE_PLANE_PITCH", planes.plane_pitch);
  side.define("SIDE_IS_CHANNELS_LAST", planes.channels_last);
  side.define("SIDE_PACK", planes.vector);
  side.define("SIDE_PIECE", planes.piece);
  side.define("SIDE_REPEATS", planes.repeats);
  side.define("SIDE_CHANGES", planes.changes);
}

/// The additions in a row of one tile in bwd-weights, and of adding up the lanes' sums.
int64_t part_terms(const Tile& tile) {
  return ceil_div(int64_t{tile.rows} * tile.strips, tile.lanes) * tile.tile_w + tile.lanes;
}

void describe(const Tile& tile, const Stencil& stencil, KernelBuilder& kernel) {
  kernel.define("TILE_GROUPS", tile.groups);
  kernel.define("GROUP_BLOCKS", tile.group_blocks);
  kernel.define("BLOCK_RESULTS", tile.block_results);
  kernel.define("STRIPS", tile.strips);
  kernel.define("TILE_W", tile.tile_w);
  kernel.define("SPAN", tile.span);
  kernel.define("WHOLE_ROWS", tile.whole_rows);
  kernel.size("TILES_H", tile.tiles_h);
  kernel.size("TILES_W", tile.tiles_w);
  describe(tile.source, kernel.side("source_"));
  describe(tile.result, kernel.side("result_"));
  if (stencil.computes_filter) {
    kernel.define("LANES", tile.lanes);
    kernel.define("RAGGED", stencil.dynamic || tile.tiles_w * tile.result.columns != stencil.width.rows);
    kernel.size("TILES", tile.tiles);
  } else {
    kernel.define("ROW_RUN", tile.row_run);
    kernel.define("TAP_PERIOD_H", stencil.height.term_period());
  }
}

}  // namespace

void spell(IdCodec& id, TileConfig& config) {
  id.numbers("tile-g#-#x#x#-k#", {&config.groups, &config.rows, &config.strips, &config.tile_w, &config.block_results});
  id.unless_one("-l#", config.lanes);
  id.unless_one("-split#", config.splits);
}

double Planes::floats() const { return product(count, plane_pitch) + kWidestPiece; }
double Planes::packs() const { return product(count, rows, columns) / vector; }

Tile::Tile(const Stencil& stencil, const TileConfig& config) : TileConfig(config) {
  const CorrelationAxis &height = stencil.height, &width = stencil.width;
  whole_rows = !stencil.dynamic && !stencil.repeats && strips == 1 && tile_w >= width.rows;

  row_run = height.terms > kRowRun && rows % (kRowRun / 2) == 0 ? std::gcd(rows, kRowRun) : rows;

  result.count = groups * stencil.group_results;
  result.rows = rows;
  result.columns = int64_t{strips} * tile_w;
  result.channels_last = is_channels_last(stencil.result);
  result.vector = result.channels_last ? stencil.result_vector(kChannel, result.count)
                                       : stencil.result_vector(kWidth, result.columns);
  result.piece = strips == 1 ? kWidestPiece : std::gcd(kWidestPiece, tile_w);
  choose_pitches(result, stencil.computes_filter || block_results > 1 ? 1 : row_run);

  source.repeats = stencil.repeats;
  source.changes = stencil.prologue.is_present();
  source.count = groups * stencil.group_sources;
  source.rows = height.window(rows).end - height.start();
  if (!stencil.dynamic && !stencil.repeats) source.rows = std::min(source.rows, stencil.source.dims[kHeight].size);
  source.rows = std::max<int64_t>(source.rows, 1);
  source.channels_last = is_channels_last(stencil.source);
  source.vector = source.channels_last ? stencil.source_vector(kChannel, source.count)
                                       : stencil.source_vector(kWidth, whole_rows ? 0 : width.advance(result.columns));
  source.piece = strips == 1 ? kWidestPiece : static_cast<int>(std::gcd(kWidestPiece, width.advance(tile_w)));

  const int pack_columns = source.channels_last ? 1 : source.vector;
  start_w = width.start(pack_columns);
  if (whole_rows) start_w = std::max<int64_t>(start_w, 0);
  span = width.window(tile_w).end - start_w;
  if (whole_rows) span = std::min(span, stencil.source.dims[kWidth].size - start_w);
  span = std::max<int64_t>(span, 1);
  source.columns = round_up(width.advance(result.columns - tile_w) + span, pack_columns);
  choose_pitches(source, stencil.computes_filter ? height.terms : row_run);

  tiles_h = ceil_div(height.rows, rows);
  tiles_w = ceil_div(width.rows, result.columns);
  tiles = tiles_h * tiles_w * stencil.batch;
  group_blocks = ceil_div(stencil.groups, groups);
}

double Tile::items(const Stencil& stencil) const {
  const double blocks = ratio(result.count, block_results);
  return blocks * (stencil.computes_filter ? product(stencil.group_sources, stencil.height.terms, lanes)
                                           : product(rows, strips));
}

int64_t Tile::work_groups(const Stencil& stencil) const {
  return group_blocks * (stencil.computes_filter ? splits : tiles);
}

Footprint Tile::footprint(const Stencil& stencil, const DeviceInfo& device) const {
  const int64_t row_weights = stencil.width.terms * block_results;
  double floats = 0, registers = kBaseRegisters + product(std::min(span, tile_w * stencil.width.terms));
  if (stencil.computes_filter) {
    floats = std::max(source.floats() + result.floats(), items(stencil) * product(row_weights | 1));
    // AMD's and Intel's compilers read whole rows of dy before they multiply.
    const bool holds_rows = device.vendor == Vendor::amd || device.vendor == Vendor::intel;
    registers += product(2 * row_weights + int64_t{block_results} * (holds_rows ? tile_w : result.piece));
  } else {
    const int64_t row_floats =
        (stencil.group_results / block_results * round_up(row_weights, kWidestPiece)) | kWidestPiece;
    const double filter_floats =
        product(source.count, stencil.height.terms, row_floats) + product(groups, kWidestPiece);
    floats = std::max(source.floats() + filter_floats, result.floats());
    registers += product(std::min<int64_t>(row_weights, 16)) + product(block_results, tile_w);
  }
  const double wave = device.is_cpu ? 1 : device.wave_size;
  return footprint_of(std::ceil(items(stencil) / wave) * wave, registers, floats * 4);
}

Obstacle Tile::obstacle(const Stencil& stencil, const DeviceInfo& device) const {
  if (stencil.has_depth()) return "takes no 3D convolution";
  if (stencil.group_sources * stencil.taps() > kMostTerms) return concat("sums at most ", kMostTerms, " terms");
  const int64_t float_terms = stencil.computes_filter ? part_terms(*this) : stencil.group_sources * stencil.taps();
  if (Obstacle found = inexactness(float_terms, stencil.exact_terms)) return found;
  if (stencil.computes_filter) {
    if (Obstacle found = part_inaccuracy(part_terms(*this), stencil.most_terms)) return found;
  }
  if (stencil.group_results % block_results != 0) return concat("k", block_results, " does not divide a group");
  if ((lanes > 1 || splits > 1) && !stencil.computes_filter) return "has lanes and splits only in bwd-weights";
  if (((stencil.dynamic || tiles_h > 1) && rows % stencil.height.row_period() != 0) ||
      (!whole_rows && tile_w % stencil.width.row_period() != 0)) {
    return "its tile must hold whole phases of the stride";
  }
  if (span > kLongestSpan || product(tile_w, stencil.width.terms, block_results) > kMostRowProducts) {
    return "a row of its strip and filter is too long to unroll";
  }
  return unrolled_obstacle(footprint(stencil, device), kMostStencilRegisters, device);
}

void build_tile(const Conv& conv, const DeviceInfo& device, std::string_view config, Recipe& recipe) {
  const Tile tile(stencil_of(conv), read_id<TileConfig>(config));
  require_no(tile.obstacle(stencil_of(conv), device));
  const SplitSum split(conv, output_of(conv), tile.splits, recipe);
  const Stencil stencil = stencil_of(split.partial_conv());
  const Footprint footprint = tile.footprint(stencil, device);
  claim(footprint, device, recipe);

  KernelBuilder kernel = stencil.computes_filter
                             ? start_kernel("grouped_tile_filter", "grouped/tile_filter.cl", conv, device)
                             : start_kernel("grouped_tile", "grouped/tile_results.cl", conv, device, Type::f32);
  const int64_t start_h = stencil.height.start();
  describe(split.partial_conv(), stencil.height.counted_from(start_h), start_h,
           stencil.width.counted_from(tile.start_w), tile.start_w, kernel);
  describe(tile, stencil, kernel);
  add_output(split.partials(), kernel, stencil.computes_filter ? 1 : tile.result.vector);
  if (stencil.computes_filter) {
    split.describe({tile.splits, true}, kernel);
    kernel.define("BLOCK_TILES", block_parts(conv, part_terms(tile), ceil_div(tile.tiles, tile.splits)));
  } else {
    const int64_t spans = stencil.group_sources * stencil.height.terms;
    kernel.define("BLOCK_SPANS", block_turns(accurate_terms(conv), stencil.width.terms, spans));
  }
  limit_registers(with_least_registers(footprint), device, kernel);
  kernel.launch(recipe, tile.work_groups(stencil), footprint.group_size, tile_estimate(tile, conv, device));
  split.finish(device, recipe);
}

}  // namespace clconv::core
