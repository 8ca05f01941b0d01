#include "algorithms/grouped/mma.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

constexpr int kWarpSize = 32, kChunk = 8, kChunkBytes = 16;
constexpr int64_t kBankChunks = 8;
constexpr int64_t kMostPhases = 9;

/// The first pitch from `least` on that starts at the same bank as `like`.
int64_t pitch_like(int64_t least, int64_t like) {
  return least + ((like - least) % kBankChunks + kBankChunks) % kBankChunks;
}

/// Pads the tile so that the cells, of which it has `cell_rows` by `cell_columns`, go round the banks in turn.
Pixels pixels_of(int64_t rows, int64_t columns, int64_t channels, int64_t cell_rows, int64_t cell_columns) {
  Pixels pixels{std::max<int64_t>(rows, 1), std::max<int64_t>(columns, 1), channels / kChunk};
  pixels.pixel_pitch = pixels.chunks | 1;
  pixels.row_pitch = pitch_like(pixels.columns * pixels.pixel_pitch, cell_columns * pixels.pixel_pitch);
  pixels.image_pitch =
      pitch_like(std::min<int64_t>(pixels.rows, 1 << 20) * pixels.row_pitch, cell_rows * pixels.row_pitch);
  return pixels;
}

void describe(const Pixels& pixels, std::string_view name, std::string_view prefix, KernelBuilder& kernel) {
  kernel.define(concat(prefix, "_ROWS"), pixels.rows);
  kernel.define(concat(prefix, "_COLUMNS"), pixels.columns);
  kernel.define(concat(prefix, "_PIXEL_PITCH"), pixels.pixel_pitch);
  kernel.define(concat(prefix, "_ROW_PITCH"), pixels.row_pitch);
  kernel.define(concat(prefix, "_IMAGE_PITCH"), pixels.image_pitch);
  kernel.include("grouped/mma_stage.cl", "tensor", std::string(name));
}

void describe(const Mma& mma, const Stencil& stencil, KernelBuilder& kernel) {
  kernel.define("MMA_TYPE", concat('"', name_of(stencil.source.type), '"'));
  kernel.define("TILE_GROUPS", mma.groups);
  kernel.define("GROUP_BLOCKS", mma.group_blocks);
  kernel.define("IMAGES", mma.images);
  kernel.define("STAGES", mma.stages);
  kernel.define("WEIGHTS_ARE_PAIRS", stencil.filter_vector(2) == 2);
  describe(stencil.height, 'H', stencil.height.start(), kernel);
  describe(stencil.width, 'W', stencil.width.start(), kernel);
  kernel.size("TILES_H", mma.tiles_h);
  kernel.size("TILES_W", mma.tiles_w);
  kernel.size("TILES", mma.tiles);
  kernel.include("grouped/mma.cl");
  describe(mma.source, "source", "SOURCE", kernel);
  describe(mma.target, "target", "TARGET", kernel);
}

}  // namespace

void spell(IdCodec& id, MmaConfig& config) {
  id.numbers("mma-g#-#x#x#", {&config.groups, &config.images, &config.rows, &config.columns});
  id.numbers("-w#-s#-split#", {&config.cell_warps, &config.stages, &config.splits});
}

Mma::Mma(const Stencil& stencil, const MmaConfig& config) : MmaConfig(config) {
  const StencilAxis &height = stencil.height, &width = stencil.width;
  source = pixels_of(height.span(rows, height.shift(height.start())), width.span(columns, width.shift(width.start())),
                     groups * stencil.group_sources, rows / height.period(), columns / width.period());
  target = pixels_of(rows, columns, groups * stencil.group_targets, rows, columns);
  tiles_h = ceil_div(height.targets, rows);
  tiles_w = ceil_div(width.targets, columns);
  tiles = tiles_h * tiles_w * ceil_div(stencil.batch, images);
  group_blocks = ceil_div(stencil.groups, groups);
}

int64_t Mma::work_groups(const Stencil& stencil) const {
  return group_blocks * (stencil.computes_filter ? splits : std::min<int64_t>(splits, tiles));
}

Footprint Mma::footprint(const Stencil& stencil) const {
  const bool to_filter = stencil.computes_filter;
  const double warps = to_filter ? product(source.chunks) : product(target.chunks / 2, cell_warps);
  const int64_t tap_registers =
      to_filter ? 4 * ceil_div(stencil.group_targets, 16) + 2 * ceil_div(stencil.group_targets, kChunk)
                : 2 * ceil_div(stencil.group_sources, kChunk);
  const double chunks = product(stages, images, source.image_pitch + (to_filter ? target.image_pitch : 0)) + 1;
  return footprint_of(warps * kWarpSize, 56 + product(stencil.taps(), tap_registers), chunks * kChunkBytes);
}

Obstacle Mma::obstacle(const Stencil& stencil, const DeviceInfo& device) const {
  const int64_t warp_channels = stencil.computes_filter ? kChunk : 2 * kChunk;
  if (groups * stencil.group_targets % warp_channels != 0)
    return concat("its groups must fill warps of ", warp_channels, " channels");
  if (stages > 2) return "has 1 or 2 stages";
  if (stencil.computes_filter && cell_warps > 1) return "gives each warp of bwd-weights all pixels";
  if (rows % stencil.height.period() != 0 || columns % stencil.width.period() != 0) {
    return "its tile must hold whole phases of the stride";
  }
  Footprint needs = footprint(stencil);
  if (!device.can_use(Path::nvidia_mma))
    needs.local_bytes += int64_t{32} * needs.group_size;  // the emulation's exchange
  return footprint_obstacle(needs, device.most_local_bytes(), device);
}

Obstacle mma_obstacle(const Stencil& stencil, const DeviceInfo& device) {
  if (!device.can_use(Path::nvidia_mma) && !device.can_use(Path::emulation)) {
    return concat("needs ", name_of(Path::nvidia_mma), ", but ", device.state(Path::nvidia_mma).obstacle);
  }
  if (bytes_of(stencil.source.type) != 2) return "takes only f16 and bf16";
  if (stencil.has_depth()) return "takes no 3D convolution";
  const int64_t sources = stencil.group_sources, targets = stencil.group_targets;
  if ((sources != 4 || targets != 4) && (sources % kChunk != 0 || targets % kChunk != 0)) {
    return "takes groups of 4 channels, or of multiples of 8";
  }
  const int target_vector = stencil.computes_filter ? kChunk : 4;
  if (stencil.source_vector(kChannel, kChunk) != kChunk ||
      stencil.target_vector(kChannel, target_vector) != target_vector) {
    return "needs channels-last tensors whose pixels are aligned to 16 bytes";
  }
  const int64_t phases = stencil.height.period() * stencil.width.period();
  if (phases > kMostPhases) return concat("takes at most ", kMostPhases, " phases of the stride");
  if (stencil.computes_filter && stencil.height.divisor * stencil.width.divisor > 1)
    return "takes no upsampling in bwd-weights";
  return {};
}

void build_mma(const Conv& conv, const DeviceInfo& device, std::string_view config, Recipe& recipe) {
  const Stencil plain = stencil_of(conv);
  require_no(mma_obstacle(plain, device));
  const Mma mma(plain, read_id<MmaConfig>(config));
  require_no(mma.obstacle(plain, device));
  const SplitSum split(conv, output_of(conv), plain.computes_filter ? mma.splits : 1, recipe);
  const Stencil stencil = stencil_of(split.partial_conv());
  const Footprint footprint = mma.footprint(stencil);
  const bool is_native = device.can_use(Path::nvidia_mma);
  recipe.paths.insert(is_native ? Path::nvidia_mma : Path::emulation);
  if (footprint.local_bytes > device.local_bytes) recipe.paths.insert(Path::nvidia_large_local);

  KernelBuilder kernel(stencil.computes_filter ? "grouped_mma_filter" : "grouped_mma", conv);
  describe(stencil, kernel);
  describe_splits(split, mma.splits, kernel);
  kernel.include(is_native ? "grouped/warp_ptx.cl" : "grouped/warp_emulated.cl");
  describe(mma, stencil, kernel);
  kernel.output(split.partials(), stencil.computes_filter ? stencil.filter_vector(2) : 4);
  kernel.include(stencil.computes_filter ? "grouped/mma_filter.cl" : "grouped/mma_targets.cl");
  limit_registers(footprint, device, kernel);
  kernel.launch(recipe, mma.work_groups(stencil), footprint.group_size);
  split.finish(device, recipe);
}

}  // namespace clconv::core
