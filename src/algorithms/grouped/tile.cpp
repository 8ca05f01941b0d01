#include "algorithms/grouped/tile.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

constexpr int kWidestPiece = 4;
constexpr int kRowRun = 8;  // under a tall filter, a wave with so few rows can skip their padding
constexpr int64_t kBanks = 32;
constexpr int64_t kLongestSpan = 256,
                  kMostRowProducts = 2048;  // beyond these, the kernel would only be slow to compile
constexpr int64_t kMostTerms = 32768;       // of a target, so that its sum stays accurate

/// Pads the planes so that neighbouring work-items, which take `item_rows` rows of each, read different banks.
void choose_pitches(Planes& planes, int64_t item_rows) {
  planes.row_pitch = (ceil_div(planes.columns, planes.piece) | 1) * planes.piece;
  const int64_t spare_rows = ((item_rows - planes.rows) % kBanks + kBanks) % kBanks;
  planes.plane_pitch = planes.rows * planes.row_pitch + spare_rows * planes.row_pitch % kBanks;
}

void describe(const Planes& planes, std::string_view name, std::string_view prefix, KernelBuilder& kernel) {
  kernel.define(concat(prefix, "_ROWS"), planes.rows);
  kernel.define(concat(prefix, "_COLUMNS"), planes.columns);
  kernel.define(concat(prefix, "_ROW_PITCH"), planes.row_pitch);
  kernel.define(concat(prefix, "_PLANE_PITCH"), planes.plane_pitch);
  kernel.define(concat(prefix, "_IS_CHANNELS_LAST"), planes.channels_last);
  kernel.define(concat(prefix, "_VECTOR"), planes.vector);
  kernel.define(concat(prefix, "_PIECE"), planes.piece);
  kernel.include("grouped/planes.cl", "tensor", std::string(name));
}

void describe(const Tile& tile, const Stencil& stencil, KernelBuilder& kernel) {
  const StencilAxis &height = stencil.height, &width = stencil.width;
  kernel.define("TILE_GROUPS", tile.groups);
  kernel.define("GROUP_BLOCKS", tile.group_blocks);
  kernel.define("BLOCK_TARGETS", tile.block_targets);
  kernel.define("ROW_RUN", tile.row_run);
  kernel.define("LANES", tile.lanes);

  describe(height, 'H', height.start(), kernel);
  kernel.define("TAP_PERIOD_H", height.divisor / std::gcd(height.divisor, height.tap_step));

  kernel.define("STRIPS", tile.strips);
  kernel.define("TILE_W", tile.tile_w);
  describe(width, 'W', tile.start_w, kernel);
  kernel.define("SPAN", tile.span);
  kernel.define("WHOLE_ROWS", tile.whole_rows);
  kernel.define("RAGGED", stencil.dynamic || tile.tiles_w * tile.target.columns != width.targets);

  kernel.size("TILES_H", tile.tiles_h);
  kernel.size("TILES_W", tile.tiles_w);
  kernel.size("TILES", tile.tiles);
  kernel.include("grouped/tile.cl");
  describe(tile.source, "source", "SOURCE", kernel);
  describe(tile.target, "target", "TARGET", kernel);
}

}  // namespace

void spell(IdCodec& id, TileConfig& config) {
  id.numbers("tile-g#-#x#x#-k#", {&config.groups, &config.rows, &config.strips, &config.tile_w, &config.block_targets});
  id.unless_one("-l#", config.lanes);
  id.unless_one("-split#", config.splits);
}

double Planes::floats() const { return product(count, plane_pitch) + kWidestPiece; }
double Planes::packs() const { return product(count, rows, columns) / vector; }

Tile::Tile(const Stencil& stencil, const TileConfig& config) : TileConfig(config) {
  const StencilAxis &height = stencil.height, &width = stencil.width;
  whole_rows = !stencil.dynamic && strips == 1 && tile_w >= width.targets;

  row_run = height.taps > kRowRun && rows % (kRowRun / 2) == 0 ? std::gcd(rows, kRowRun) : rows;

  target.count = groups * stencil.group_targets;
  target.rows = rows;
  target.columns = int64_t{strips} * tile_w;
  target.channels_last = is_channels_last(stencil.target);
  target.vector = target.channels_last ? stencil.target_vector(kChannel, target.count)
                                       : stencil.target_vector(kWidth, target.columns);
  target.piece = strips == 1 ? kWidestPiece : std::gcd(kWidestPiece, tile_w);
  choose_pitches(target, stencil.computes_filter || block_targets > 1 ? 1 : row_run);

  source.count = groups * stencil.group_sources;
  source.rows = height.span(rows, height.shift(height.start()));
  if (!stencil.dynamic) source.rows = std::min(source.rows, height.sources);
  source.rows = std::max<int64_t>(source.rows, 1);
  source.channels_last = is_channels_last(stencil.source);
  source.vector = source.channels_last ? stencil.source_vector(kChannel, source.count)
                                       : stencil.source_vector(kWidth, whole_rows ? 0 : width.advance(target.columns));
  source.piece = strips == 1 ? kWidestPiece : static_cast<int>(std::gcd(kWidestPiece, width.advance(tile_w)));

  const int pack_columns = source.channels_last ? 1 : source.vector;
  start_w = width.start(pack_columns);
  if (whole_rows) start_w = std::max<int64_t>(start_w, 0);
  span = width.span(tile_w, width.shift(start_w));
  if (whole_rows) span = std::min(span, width.sources - start_w);
  span = std::max<int64_t>(span, 1);
  source.columns = round_up(width.advance(target.columns - tile_w) + span, pack_columns);
  choose_pitches(source, stencil.computes_filter ? height.taps : row_run);

  tiles_h = ceil_div(height.targets, rows);
  tiles_w = ceil_div(width.targets, target.columns);
  tiles = tiles_h * tiles_w * stencil.batch;
  group_blocks = ceil_div(stencil.groups, groups);
}

double Tile::items(const Stencil& stencil) const {
  const double blocks = ratio(target.count, block_targets);
  return blocks *
         (stencil.computes_filter ? product(stencil.group_sources, stencil.height.taps, lanes) : product(rows, strips));
}

int64_t Tile::work_groups(const Stencil& stencil) const {
  return group_blocks * (stencil.computes_filter ? splits : tiles);
}

Footprint Tile::footprint(const Stencil& stencil, const DeviceInfo& device) const {
  const int64_t row_weights = stencil.width.taps * block_targets;
  double floats = 0, registers = 24 + product(std::min(span, tile_w * stencil.width.taps));
  if (stencil.computes_filter) {
    floats = std::max(source.floats() + target.floats(), items(stencil) * product(row_weights | 1));
    // AMD's and Intel's compilers read whole rows of dy before they multiply.
    const bool holds_rows = device.vendor == Vendor::amd || device.vendor == Vendor::intel;
    registers += product(2 * row_weights + int64_t{block_targets} * (holds_rows ? tile_w : target.piece));
  } else {
    const int64_t row_floats =
        (stencil.group_targets / block_targets * round_up(row_weights, kWidestPiece)) | kWidestPiece;
    const double filter_floats = product(source.count, stencil.height.taps, row_floats) + product(groups, kWidestPiece);
    floats = std::max(source.floats() + filter_floats, target.floats());
    registers += product(std::min<int64_t>(row_weights, 16)) + product(block_targets, tile_w);
  }
  const double wave = device.is_cpu ? 1 : device.wave_size;
  return footprint_of(std::ceil(items(stencil) / wave) * wave, registers, floats * 4);
}

Obstacle Tile::obstacle(const Stencil& stencil, const DeviceInfo& device) const {
  if (stencil.has_depth()) return "takes no 3D convolution";
  if (stencil.group_sources * stencil.taps() > kMostTerms) return concat("sums at most ", kMostTerms, " terms");
  if (stencil.group_targets % block_targets != 0) return concat("k", block_targets, " does not divide a group");
  if ((lanes > 1 || splits > 1) && !stencil.computes_filter) return "has lanes and splits only in bwd-weights";
  if (((stencil.dynamic || tiles_h > 1) && rows % stencil.height.period() != 0) ||
      (!whole_rows && tile_w % stencil.width.period() != 0)) {
    return "its tile must hold whole phases of the stride";
  }
  if (span > kLongestSpan || product(tile_w, stencil.width.taps, block_targets) > kMostRowProducts) {
    return "a row of its strip and filter is too long to unroll";
  }
  return footprint_obstacle(footprint(stencil, device), device.most_local_bytes(), device);
}

void build_tile(const Conv& conv, const DeviceInfo& device, std::string_view config, Recipe& recipe) {
  const Tile tile(stencil_of(conv), read_id<TileConfig>(config));
  require_no(tile.obstacle(stencil_of(conv), device));
  const SplitSum split(conv, output_of(conv), tile.splits, recipe);
  const Stencil stencil = stencil_of(split.partial_conv());
  const Footprint footprint = tile.footprint(stencil, device);
  if (footprint.local_bytes > device.local_bytes) recipe.paths.insert(Path::nvidia_large_local);

  KernelBuilder kernel(stencil.computes_filter ? "grouped_tile_filter" : "grouped_tile", conv);
  describe(stencil, kernel);
  describe(tile, stencil, kernel);
  kernel.output(split.partials(), stencil.computes_filter ? 1 : tile.target.vector);
  if (stencil.computes_filter) describe_splits(split, tile.splits, kernel);
  kernel.include(stencil.computes_filter ? "grouped/tile_filter.cl" : "grouped/tile_targets.cl");
  limit_registers(footprint, device, kernel);
  kernel.launch(recipe, tile.work_groups(stencil), footprint.group_size);
  split.finish(device, recipe);
}

}  // namespace clconv::core
