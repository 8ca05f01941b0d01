#include "algorithms/grouped/mma.hpp"

#include <algorithm>

#include "algorithms/common/instructions.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

constexpr int kBaseRegisters = 56;  // of a work-item, for addresses and counters
constexpr int kWarpSize = 32, kChunk = 8, kChunkBytes = 16;
constexpr int64_t kBankChunks = 8;
constexpr int64_t kMostPhases = 9;
constexpr int64_t kMailboxBytes = 32;  // of a work-item, in the emulation of the deeper instruction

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

/// An instruction takes 16 source channels only if both of its blocks of results lie in one group.
MatrixUnit unit_of(const Stencil& stencil, const DeviceInfo& device) {
  const bool is_deep = stencil.computes_filter || (stencil.group_sources % 16 == 0 && stencil.group_results % 16 == 0);
  return nvidia_matrix_unit(device, stencil.source.type, is_deep ? 2 * kChunk : kChunk);
}

void describe(const Pixels& pixels, const KernelBuilder::Side& side) {
  side.define("SIDE_CHUNKS", pixels.chunks);
  side.define("SIDE_ROWS", pixels.rows);
  side.define("SIDE_WIDTH", pixels.columns);
  side.define("SIDE_PIXEL_PITCH", pixels.pixel_pitch);
  side.define("SIDE_ROW_PITCH", pixels.row_pitch);
  side.define("SIDE_IMAGE_PITCH", pixels.image_pitch);
}

void describe(const Mma& mma, const Stencil& stencil, KernelBuilder& kernel) {
  kernel.define("TILE_GROUPS", mma.groups);
  kernel.define("GROUP_BLOCKS", mma.group_blocks);
  kernel.define("IMAGES", mma.images);
  kernel.define("STAGES", mma.stages);
  if (!stencil.computes_filter) kernel.define("WEIGHTS_ARE_PAIRS", stencil.filter_vector(2) == 2);
  kernel.size("TILES_H", mma.tiles_h);
  kernel.size("TILES_W", mma.tiles_w);
  kernel.size("TILES", mma.tiles);
  describe(mma.source, kernel.side("source_"));
  describe(mma.result, kernel.side("result_"));
}

}  // namespace

void spell(IdCodec& id, MmaConfig& config) {
  id.numbers("mma-g#-#x#x#", {&config.groups, &config.images, &config.rows, &config.columns});
  id.numbers("-w#-s#-split#", {&config.cell_warps, &config.stages, &config.splits});
}

Mma::Mma(const Stencil& stencil, const MmaConfig& config) : MmaConfig(config) {
  const CorrelationAxis &height = stencil.height, &width = stencil.width;
  source = pixels_of(height.window(rows).end - height.start(), width.window(columns).end - width.start(),
                     groups * stencil.group_sources, rows / height.row_period(), columns / width.row_period());
  result = pixels_of(rows, columns, groups * stencil.group_results, rows, columns);
  tiles_h = ceil_div(height.rows, rows);
  tiles_w = ceil_div(width.rows, columns);
  tiles = tiles_h * tiles_w * ceil_div(stencil.batch, images);
  group_blocks = ceil_div(stencil.groups, groups);
}

int64_t Mma::work_groups(const Stencil& stencil) const {
  return group_blocks * (stencil.computes_filter ? splits : std::min<int64_t>(splits, tiles));
}

Footprint Mma::footprint(const Stencil& stencil) const {
  const bool to_filter = stencil.computes_filter;
  const double warps = to_filter ? product(source.chunks) : product(result.chunks / 2, cell_warps);
  const int64_t tap_registers =
      to_filter ? 4 * ceil_div(stencil.group_results, 16) + 2 * ceil_div(stencil.group_results, kChunk)
                : 2 * ceil_div(stencil.group_sources, kChunk);
  const double chunks = product(stages, images, source.image_pitch + (to_filter ? result.image_pitch : 0)) + 1;
  return footprint_of(warps * kWarpSize, kBaseRegisters + product(stencil.taps(), tap_registers), chunks * kChunkBytes);
}

Obstacle Mma::obstacle(const Stencil& stencil, const DeviceInfo& device) const {
  const int64_t warp_channels = stencil.computes_filter ? kChunk : 2 * kChunk;
  if (groups * stencil.group_results % warp_channels != 0)
    return concat("its groups must fill warps of ", warp_channels, " channels");
  if (stages > 2) return "has 1 or 2 stages";
  if (stencil.computes_filter && cell_warps > 1) return "gives each warp of bwd-weights all pixels";
  if (rows % stencil.height.row_period() != 0 || columns % stencil.width.row_period() != 0) {
    return "its tile must hold whole phases of the stride";
  }
  Footprint needs = footprint(stencil);
  if (!device.can_use(Path::nvidia_mma)) needs.local_bytes += kMailboxBytes * needs.group_size;
  return unrolled_obstacle(needs, kMostStencilRegisters, device);
}

Obstacle mma_obstacle(const Stencil& stencil, const DeviceInfo& device) {
  if (!device.can_use(Path::nvidia_mma) && !device.can_use(Path::emulation)) {
    return concat("needs ", name_of(Path::nvidia_mma), ", but ", device.state(Path::nvidia_mma).obstacle);
  }
  if (bytes_of(stencil.source.type) != 2) return "takes only f16 and bf16";
  if (stencil.has_depth()) return "takes no 3D convolution";
  const int64_t sources = stencil.group_sources, results = stencil.group_results;
  if ((sources != 4 || results != 4) && (sources % kChunk != 0 || results % kChunk != 0)) {
    return "takes groups of 4 channels, or of multiples of 8";
  }
  const int result_vector = stencil.computes_filter ? kChunk : 4;
  if (stencil.source_vector(kChannel, kChunk) != kChunk ||
      stencil.result_vector(kChannel, result_vector) != result_vector) {
    return "needs channels-last tensors whose pixels are aligned to 16 bytes";
  }
  const int64_t phases = stencil.height.row_period() * stencil.width.row_period();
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
  claim(footprint, device, recipe);

  KernelBuilder kernel = stencil.computes_filter
                             ? start_kernel("grouped_mma_filter", "grouped/mma_filter.cl", conv, device)
                             : start_kernel("grouped_mma", "grouped/mma_results.cl", conv, device);
  const int64_t start_h = stencil.height.start(), start_w = stencil.width.start();
  describe(split.partial_conv(), stencil.height.counted_from(start_h), start_h, stencil.width.counted_from(start_w),
           start_w, kernel);
  split.describe({mma.splits, true}, kernel);
  const MatrixUnit unit = unit_of(stencil, device);
  describe(unit, kernel, recipe);
  describe(async_copy(unit, device), kernel, recipe);
  describe(mma, stencil, kernel);
  add_output(split.partials(), kernel, stencil.computes_filter ? stencil.filter_vector(2) : 4);
  limit_registers(with_least_registers(footprint), device, kernel);
  kernel.launch(recipe, mma.work_groups(stencil), footprint.group_size);
  split.finish(device, recipe);
}

}  // namespace clconv::core
