#include "algorithms/grouped/mma.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "algorithms/common/long_sum.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

constexpr int kBaseRegisters = 56;    // of a work-item, for addresses and counters
constexpr int kAddressRegisters = 4;  // for each copy that is held
constexpr int kChunk = 8, kChunkBytes = 16;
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

/// The tile for matrix/wave_bundles.cl, whose loads may reach `overrun` channels beyond a pixel's last.
Pixels bundled(Pixels pixels, int64_t bundle, int64_t overrun) {
  pixels.bundle = bundle;
  pixels.pixel_pitch = ((pixels.chunks + overrun / kChunk) * bundle) | 1;
  pixels.row_pitch = pixels.columns * pixels.pixel_pitch;
  pixels.image_pitch = pitch_like(std::min<int64_t>(pixels.rows, 1 << 20) * pixels.row_pitch, kStepPixels);
  return pixels;
}

/// The waves that lie side by side in the channels of a tile.
double channel_waves(const Mma& mma) {
  const Stencil& stencil = mma.stencil;
  if (mma.cores.is_nvidia()) return product(stencil.computes_filter ? mma.source.chunks : mma.result.chunks / 2);
  const MatrixInstruction& instruction = mma.cores.instruction();
  const int64_t set = set_groups(stencil, mma.cores);
  return product(mma.groups / set, ceil_div(set * stencil.group_results, instruction.m),
                 stencil.computes_filter ? ceil_div(set * stencil.group_sources, instruction.n) : 1);
}

/// Of a work-item, for its weights and its sums.
double unit_registers(const Mma& mma) {
  const Stencil& stencil = mma.stencil;
  const MatrixCores& cores = mma.cores;
  if (cores.is_nvidia()) {
    return product(stencil.taps(), stencil.computes_filter ? 4 * ceil_div(stencil.group_results, 16) +
                                                                 2 * ceil_div(stencil.group_results, kChunk)
                                                           : 2 * ceil_div(stencil.group_sources, kChunk));
  }
  if (stencil.computes_filter) {
    return product(stencil.height.terms / mma.cell_warps + 1, stencil.width.terms, cores.lane_sums());
  }
  const int offsets = cores.b_terms() < cores.instruction().k ? 1 : 0;  // where lanes differ in their taps
  return product(mma.steps(), cores.a_words() + offsets) + product(set_groups(stencil, cores) + 1, cores.lane_sums());
}

/// Of a work-item, in which a tile of one tensor waits.
double held_registers(const Pixels& pixels, int images, double group_size) {
  const double copies = product(images / pixels.bundle, pixels.rows, pixels.columns, pixels.chunks);
  return product(std::ceil(copies / std::max(group_size, 1.0)), pixels.bundle * kChunkBytes / 4 + kAddressRegisters);
}

void describe(const Pixels& pixels, bool is_held, const KernelBuilder::Side& side) {
  if (is_held) side.define("SIDE_BUNDLE", pixels.bundle);
  side.define("SIDE_CHUNKS", pixels.chunks);
  side.define("SIDE_ROWS", pixels.rows);
  side.define("SIDE_WIDTH", pixels.columns);
  side.define("SIDE_PIXEL_PITCH", pixels.pixel_pitch);
  side.define("SIDE_ROW_PITCH", pixels.row_pitch);
  side.define("SIDE_IMAGE_PITCH", pixels.image_pitch);
}

void describe_unit(const Mma& mma, KernelBuilder& kernel) {
  const Stencil& stencil = mma.stencil;
  if (mma.cores.is_nvidia()) {
    return kernel.define("UNIT", stencil.computes_filter ? "grouped/filter_warp.cl" : "grouped/results_warp.cl");
  }
  kernel.define("SET_GROUPS", set_groups(stencil, mma.cores));
  if (stencil.computes_filter) {
    kernel.define("UNIT", "grouped/filter_wave.cl");
    kernel.define("WAVE_ROWS", stencil.height.terms / mma.cell_warps);
  } else {
    kernel.define("UNIT", "grouped/results_wave.cl");
    kernel.define("TAP_PERIOD_H", stencil.height.term_period());
    kernel.define("TAP_PERIOD_W", stencil.width.term_period());
  }
}

void describe(const Mma& mma, KernelBuilder& kernel) {
  describe_unit(mma, kernel);
  kernel.define("TILE_GROUPS", mma.groups);
  kernel.define("GROUP_BLOCKS", mma.group_blocks);
  kernel.define("IMAGES", mma.images);
  kernel.define("STAGES", mma.stages);
  if (!mma.stencil.computes_filter) kernel.define("WEIGHTS_ARE_PAIRS", mma.stencil.filter_vector(2) == 2);
  kernel.size("TILES_H", mma.tiles_h);
  kernel.size("TILES_W", mma.tiles_w);
  kernel.size("TILES", mma.tiles);
  describe(mma.source, mma.cores.holds_copies(), kernel.side("source_"));
  kernel.side("source_").define("SIDE_REPEATS", mma.stencil.repeats);
  kernel.side("result_").define("SIDE_REPEATS", false);
  describe(mma.result, mma.cores.holds_copies(), kernel.side("result_"));
}

int64_t tile_pixels(const Mma& mma) { return int64_t{mma.images} * mma.rows * mma.columns; }

int stored_vector(const Stencil& stencil, const MatrixCores& cores) {
  if (stencil.computes_filter) return cores.is_nvidia() ? stencil.filter_vector(2) : 1;
  return stencil.result_vector(kChannel, cores.lane_sums());
}

}  // namespace

void spell(IdCodec& id, MmaConfig& config) {
  id.word(config.unit);
  id.numbers("-g#-#x#x#", {&config.groups, &config.images, &config.rows, &config.columns});
  id.numbers("-w#-s#-split#", {&config.cell_warps, &config.stages, &config.splits});
}

Mma::Mma(const Stencil& problem, const MatrixCores& units, const MmaConfig& config)
    : MmaConfig(config), stencil(problem), cores(units) {
  const CorrelationAxis &height = stencil.height, &width = stencil.width;
  source = pixels_of(height.window(rows).end - height.start(), width.window(columns).end - width.start(),
                     groups * stencil.group_sources, rows / height.row_period(), columns / width.row_period());
  result = pixels_of(rows, columns, groups * stencil.group_results, rows, columns);
  if (stencil.computes_filter && !cores.is_nvidia()) {
    const int64_t set_results = set_groups(stencil, cores) * stencil.group_results;
    source = bundled(source, kStepImages, 0);
    result = bundled(result, cores.a_bundle(), round_up(set_results, cores.instruction().m) - set_results);
  }
  tiles_h = ceil_div(height.rows, rows);
  tiles_w = ceil_div(width.rows, columns);
  tiles = tiles_h * tiles_w * ceil_div(stencil.batch, images);
  group_blocks = ceil_div(stencil.groups, groups);
}

int64_t Mma::work_groups() const {
  return group_blocks * (stencil.computes_filter ? splits : std::min<int64_t>(splits, tiles));
}

int64_t Mma::steps() const {
  const CorrelationAxis &height = stencil.height, &width = stencil.width;
  int64_t count = 0;
  for (int64_t phase = 0; phase < height.row_period() * width.row_period(); ++phase) {
    const int64_t taps = height.phase(phase / width.row_period()).terms * width.phase(phase % width.row_period()).terms;
    count += ceil_div(taps * stencil.group_sources, cores.instruction().k);
  }
  return count;
}

Footprint Mma::footprint() const {
  const double group_size = channel_waves(*this) * cell_warps * cores.wave();
  double registers = kBaseRegisters + unit_registers(*this) + (stencil.prologue.affine ? 2 * kChunk : 0), chunks = 1;
  for (const Pixels* staged : {&source, &result}) {
    if (staged == &result && !stencil.computes_filter) continue;
    chunks += product(stages, images / staged->bundle, staged->image_pitch);
    if (cores.holds_copies()) registers += held_registers(*staged, images, group_size);
  }
  return footprint_of(group_size, registers, chunks * kChunkBytes + group_size * cores.mailbox_bytes());
}

Obstacle Mma::obstacle() const {
  if (cores.is_nvidia()) {
    const int64_t warp_channels = stencil.computes_filter ? kChunk : 2 * kChunk;
    if (groups * stencil.group_results % warp_channels != 0) {
      return concat("its groups must fill warps of ", warp_channels, " channels");
    }
    if (stencil.computes_filter && cell_warps > 1) return "gives each warp of bwd-weights all pixels";
  } else {
    const int64_t set = set_groups(stencil, cores);
    if (groups % set != 0) return concat("its groups must fill sets of ", set);
    if (stencil.computes_filter && (images != kStepImages || columns % kStepPixels != 0)) {
      return concat("takes tiles of ", kStepImages, " images and a multiple of ", kStepPixels,
                    " columns in bwd-weights");
    }
    if (stencil.computes_filter && stencil.height.terms % cell_warps != 0)
      return "its waves must divide the filter's rows";
  }
  const int64_t terms = stencil.computes_filter ? tile_pixels(*this) : stencil.group_sources * stencil.taps();
  if (Obstacle found = inaccuracy(terms, stencil.most_terms)) return found;
  if (stages > 2) return "has 1 or 2 stages";
  if (stages > 1 && cores.holds_copies()) return "has 1 stage where the next tile waits in registers";
  if (rows % stencil.height.row_period() != 0 || columns % stencil.width.row_period() != 0) {
    return "its tile must hold whole phases of the stride";
  }
  return unrolled_obstacle(footprint(), kMostStencilRegisters, cores.device());
}

MatrixCores cores_for(const Stencil& stencil, std::string_view name, const DeviceInfo& device) {
  require(bytes_of(stencil.source.type) == 2, "takes only f16 and bf16");
  const int64_t sources = stencil.group_sources, results = stencil.group_results;

  // NVIDIA's instruction takes 16 source channels only if both of its blocks of results lie in one group.
  const bool is_deep = stencil.computes_filter || (sources % 16 == 0 && results % 16 == 0);
  const bool is_shallow = !is_deep && MatrixCores(name, stencil.source.type, device).is_nvidia();
  MatrixCores cores(name, stencil.source.type, device, is_shallow ? kChunk : 2 * kChunk);

  require(!stencil.has_depth(), "takes no 3D convolution");
  require(!stencil.prologue.is_present() || !cores.holds_copies(), "takes a prologue only with asynchronous copies");
  require((sources == 4 && results == 4) || (sources % kChunk == 0 && results % kChunk == 0),
          "takes groups of 4 channels, or of multiples of 8");
  const int result_vector = stencil.computes_filter ? kChunk : 4;
  require(stencil.source_vector(kChannel, kChunk) == kChunk &&
              stencil.result_vector(kChannel, result_vector) == result_vector,
          "needs channels-last tensors whose pixels are aligned to 16 bytes");
  require(stencil.height.row_period() * stencil.width.row_period() <= kMostPhases, "takes at most ", kMostPhases,
          " phases of the stride");
  require(!stencil.computes_filter || stencil.height.divisor * stencil.width.divisor == 1,
          "takes no upsampling in bwd-weights");
  return cores;
}

int64_t set_groups(const Stencil& stencil, const MatrixCores& cores) {
  if (cores.is_nvidia()) return 16 / std::gcd<int64_t>(16, stencil.group_results);
  const int64_t room = stencil.computes_filter ? cores.instruction().n : cores.instruction().m;
  return std::max<int64_t>(room / (stencil.computes_filter ? stencil.group_sources : stencil.group_results), 1);
}

void build_mma(const Conv& conv, const DeviceInfo& device, std::string_view config, Recipe& recipe) {
  // Released ids say "mma" for its emulation too.
  const std::string_view word = cores_named_in(config).value_or("mma");
  const bool means_twin = word == "mma" && !device.can_use(Path::nvidia_mma) && device.can_use(Path::emulation);
  const Stencil plain = stencil_of(conv);
  const MatrixCores cores = cores_for(plain, means_twin ? "twin" : word, device);
  const MmaConfig tile = read_id(config, MmaConfig{word});
  require_no(Mma(plain, cores, tile).obstacle());
  const SplitSum split(conv, output_of(conv), plain.computes_filter ? tile.splits : 1, recipe);
  const Stencil stencil = stencil_of(split.partial_conv());
  const Mma mma(stencil, cores, tile);
  const Footprint footprint = mma.footprint();
  claim(footprint, device, recipe);

  KernelBuilder kernel = stencil.computes_filter
                             ? start_kernel("grouped_mma_filter", "grouped/mma_filter.cl", conv, device)
                             : start_kernel("grouped_mma", "grouped/mma_results.cl", conv, device);
  const int64_t start_h = stencil.height.start(), start_w = stencil.width.start();
  describe(split.partial_conv(), stencil.height.counted_from(start_h), start_h, stencil.width.counted_from(start_w),
           start_w, kernel);
  split.describe({mma.splits, true}, kernel);
  cores.describe(footprint, kernel, recipe);
  cores.describe_copies(kernel, recipe);
  if (cores.holds_copies()) describe_staged(stencil.source.type, stencil.source.type, kernel);
  describe(mma, kernel);
  if (stencil.computes_filter)
    kernel.define("BLOCK_TILES", block_parts(conv, tile_pixels(mma), ceil_div(mma.tiles, mma.splits)));
  add_output(split.partials(), kernel, stored_vector(stencil, cores));
  limit_registers(with_least_registers(footprint), device, kernel);
  kernel.launch(recipe, mma.work_groups(), footprint.group_size, mma_estimate(mma, conv));
  split.finish(device, recipe);
}

}  // namespace clconv::core
