#include "algorithms/hopper/hopper.hpp"

#include <algorithm>

#include "algorithms/common/input.hpp"
#include "algorithms/common/instructions.hpp"
#include "algorithms/common/long_sum.hpp"
#include "algorithms/common/shift.hpp"
#include "algorithms/common/split_sum.hpp"
#include "algorithms/hopper/cost.hpp"
#include "algorithms/hopper/search.hpp"
#include "algorithms/hopper/shuffle.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace hopper {
namespace {

constexpr int64_t kMostFetchedBytes = 5 << 20;  // about what memory can give before the first copies are due
constexpr int64_t kMostGroupFetchedBytes = 128 << 10;

/// An operand in local memory: rows of `row_bytes`, swizzled in groups of eight.
struct Operand {
  int row_bytes = 0;
  bool transposed = false;  // a row holds one term of many lines, and not many terms of one line
  int block_bytes = 0;      // if transposed: from one row's worth of lines to the next
  int group_pitch = kRowGroup;

  /// The bits of a wgmma matrix descriptor, but for the address.
  uint64_t layout() const {
    const uint64_t swizzle = row_bytes == 128 ? 1 : row_bytes == 64 ? 2 : 3;
    const uint64_t leading = transposed ? block_bytes / 16 : 1, stride = group_pitch * row_bytes / 16;
    return swizzle << 62 | stride << 32 | leading << 16;
  }

  int slice_bytes() const { return transposed ? 16 * row_bytes : kSliceBytes; }
};

void describe_wgmma(const Job& job, const Layout& layout, KernelBuilder& kernel) {
  const Type type = job.sum.source.type;
  const Config& config = layout.config;
  const int chunk_bytes = config.chunk * bytes_of(type),
            use_bytes = layout.use_lines * layout.line_pitch() * chunk_bytes;
  const Operand source{chunk_bytes, job.sum.taps_are_rows, config.halo ? use_bytes : layout.source_block_bytes,
                       layout.group_pitch()};
  const Operand factor{job.factor_along_columns ? kPartColumns * 2 : chunk_bytes, job.factor_along_columns};
  kernel.define("SOURCE_USE_BYTES", use_bytes);
  kernel.define("SOURCE_LAYOUT", concat(source.layout(), "ul"));
  kernel.define("FACTOR_LAYOUT", concat(factor.layout(), "ul"));
  kernel.define("SOURCE_SLICE_BYTES", source.slice_bytes());
  kernel.define("FACTOR_SLICE_BYTES", factor.slice_bytes());

  const int sums = layout.part_rows / 2;
  std::vector<std::string> registers, operands;
  for (int i = 0; i < sums; ++i) {
    registers.push_back(concat('%', i));
    operands.push_back(concat("f(", i, ')'));
  }
  const std::string_view name = type == Type::f32 ? "tf32" : name_of(type);
  const std::string transposes = type == Type::f32 ? "" : concat(", ", factor.transposed, ", ", source.transposed);
  kernel.define("EACH_SUM(f)", join(operands, ", "));
  kernel.define("WGMMA_N", layout.part_rows);
  kernel.define("WGMMA_NAME",
                concat("\"m64n", layout.part_rows, 'k', kSliceBytes / bytes_of(type), ".f32.", name, '.', name, '"'));
  kernel.define("WGMMA_OPERANDS",
                concat("\"{", join(registers, ", "), "}, %", sums, ", %", sums + 1, ", 1, 1, 1", transposes, '"'));
  kernel.define("MAP_ELEMENT_TYPE", type == Type::f16 ? "\"6\"" : type == Type::bf16 ? "\"10\"" : "\"11\"");
}

void describe_tiles(const Job& job, const Layout& layout, KernelBuilder& kernel) {
  const Config& config = layout.config;
  const auto define_box = [&](std::string_view name, const Box& box) {
    kernel.define(name, {Value{box.w}, Value{box.h}, Value{box.d}, Value{box.n}});
  };
  kernel.define("COLUMN_PARTS", config.column_parts);
  kernel.define("ROW_PARTS", config.row_parts);
  kernel.define("PART_ROWS", layout.part_rows);
  define_box("BOX", config.box);
  kernel.define("CHUNK", config.chunk);
  kernel.define("HAS_WIDE_HALO", config.wide_halo);
  kernel.define("SLICES", layout.slices);
  kernel.define("ROW_TILES", Value{layout.row_tiles, !job.sum.taps_are_rows});
  kernel.size("TILES", layout.tiles * config.splits);
  if (job.sum.taps_are_rows) {
    kernel.define("HALO_LINES", layout.halo_lines);
    kernel.define("BLOCK_TAPS", layout.block_taps);
    kernel.define("SOURCE_BLOCK_BYTES", layout.source_block_bytes);
  } else {
    const auto& [w, h, d, n] = layout.boxes;
    kernel.define("BOXES", {Value{w, true}, Value{h, true}, Value{d, job.sum.rank == 3}, Value{n, true}});
    define_box("SOURCE_BOX", layout.source_box);
    kernel.define("USE_TAPS", layout.use_taps);
    kernel.define("FACTOR_ALONG_COLUMNS", job.factor_along_columns);
    kernel.define("COLUMNS_SPAN_GROUPS", job.conv.pass == Pass::fwd);
  }

  kernel.define("SOURCE_MAPS", layout.source_maps);
  kernel.define("STORE_MAPS", layout.store_maps);
  kernel.define("SOURCE_STAGES", layout.source_stages);
  kernel.define("SOURCE_STAGE_BYTES", layout.source_stage_bytes);
  kernel.define("SOURCE_LOAD_BYTES", layout.source_load_bytes);
  kernel.define("SOURCE_PART_BYTES", layout.source_part_bytes);
  kernel.define("FACTOR_STAGES", layout.factor_stages);
  kernel.define("FACTOR_PART_BYTES", layout.factor_part_bytes);
  if (is_shifted(job.conv)) {
    kernel.define("SHIFTED_TILE_BYTES", layout.shifted_tile_bytes);
    kernel.define("LONGEST_RUN", layout.longest_run());
  }
  kernel.define("STAGING_BYTES", layout.staging_bytes);
}

void describe_amending(const Job& job, const Layout& layout, KernelBuilder& kernel) {
  kernel.define("IS_AMENDED", layout.amenders > 0);
  add_prologue(job.conv, kernel);
  if (layout.amenders > 0 || job.fold.is_present()) describe_pad_mode(job.conv.pad_mode, kernel);
  if (layout.amenders == 0) return;
  kernel.define("AMENDERS", layout.amenders);
  kernel.define("TEAMS", layout.config.teams);
  if (job.conv.prologue.is_present()) kernel.define("RUN_TURNS", layout.run_turns);
}

/// A run that is no power of two leaves the last columns of its part as they were. Their sums are never stored.
void describe_factor_copies(const Job& job, const Layout& layout, KernelBuilder& kernel) {
  const FilterBox box = filter_box(job, layout.config);
  const int64_t columns = job.sum.shuffle.is_in(Pass::fwd) ? box.filters() : kPartColumns;
  kernel.define("FACTOR_LOAD_BYTES", layout.factor_stage_bytes() / kPartColumns * columns);
  if (!job.sum.shuffle.is_present()) return;
  kernel.define("COPY_RUN", box.run);
  kernel.define("COPY_SUBPIXELS", box.subpixels);
}

/// The steps after which a running sum is set aside, or 0 where it is never long enough to need that.
int64_t block_steps(const Job& job, const Layout& layout) {
  const int64_t step_terms = int64_t{layout.uses} * layout.slices * kSliceBytes / bytes_of(job.sum.source.type);
  const bool may_grow = job.conv.dynamic && job.sum.taps_are_rows;
  const int64_t split_steps = ceil_div(layout.steps, layout.config.splits);
  return block_turns(accurate_terms(job.conv, true), step_terms, split_steps, may_grow);
}

bool has_many_blocks(const Job& job, const Layout& layout) {
  const int64_t block = block_steps(job, layout);
  if (block == 0 || !job.conv.has_f32_bound) return false;
  return (job.conv.dynamic && job.sum.taps_are_rows) || layout.steps > kPlainParts * block * layout.config.splits;
}

/// Reserves the tensor maps, and returns how many work-groups they are for.
int64_t add_maps(const Job& job, const Layout& layout, const DeviceInfo& device, KernelBuilder& kernel,
                 Recipe& recipe) {
  const int64_t tiles = layout.tiles * layout.config.splits;
  const int64_t most_groups = job.sum.taps_are_rows ? tiles : device.compute_units;
  const int64_t bytes = most_groups * layout.maps() * kMapBytes;
  add_buffer({.type = Type::i8, .dims = {}, .role = Role::workspace, .byte_offset = recipe.reserve(bytes)}, kernel);
  kernel.cover(product(bytes));
  return std::min(tiles, most_groups);
}

/// Shares out the start of each operand, which the work-groups fetch into the cache while they build their maps.
void describe_first_reads(const Job& job, int64_t groups, KernelBuilder& kernel) {
  const auto share = [&](const Tensor& tensor) {
    const bool is_dense = tensor.span() <= 2 * tensor.elements();
    const int64_t bytes = std::min(tensor.bytes(), kMostFetchedBytes) / std::max<int64_t>(groups, 1);
    return is_dense ? std::min(bytes, kMostGroupFetchedBytes) / 16 * 16 : 0;
  };
  kernel.size("SOURCE_FETCH_BYTES", share(job.sum.source));
  kernel.size("FACTOR_FETCH_BYTES", share(job.sum.factor));
}

void build(const Conv& conv, const DeviceInfo& device, std::string_view text, Recipe& recipe) {
  const Config config = read_id<Config>(text);
  const Job job = job_of(conv, device);
  Layout layout{config};
  require_no(lay_out(job, layout));

  const SplitSum split_sum(job.conv, output_of(job.conv), config.stored_splits(), recipe, kChannelsLast);
  const Conv partial = split_sum.partial_conv();
  Correlation sum = correlation_of(partial);
  sum.shuffle.run = job.sum.shuffle.run;
  const Dim& columns = sum.result.dims[kChannel];
  const bool columns_touch = (columns.stride == 1 && !columns.stride_varies) || sum.shuffle.deals_result();

  KernelBuilder kernel = start_kernel("hopper", "hopper/pipeline.cl", partial, device);
  kernel.retarget_to_sm90a();
  kernel.keep_whole();  // it is persistent, and its cards drive no display
  describe_tiles(job, layout, kernel);
  describe_wgmma(job, layout, kernel);
  describe_factor_copies(job, layout, kernel);
  kernel.define("BLOCK_STEPS", block_steps(job, layout));
  kernel.define("HAS_MANY_BLOCKS", has_many_blocks(job, layout));
  split_sum.describe({config.splits, config.splits > 1}, kernel);
  if (layout.stores_boxes) {
    kernel.define("PACKED_TYPE", concat('"', name_of(sum.result.type), '"'));
  } else {
    kernel.define("STORE_ALONG_COLUMNS", columns_touch);
    kernel.define("STORES_VECTORS", element_vector(sum) > 1);
  }
  describe(sum, kernel);
  add_operands(sum, kernel);
  describe_phases(sum, kernel);
  describe_any_shifts(job.conv, kernel);
  describe_amending(job, layout, kernel);
  describe(job.fold, kernel);
  const int64_t groups = add_maps(job, layout, device, kernel, recipe);
  kernel.define("JOINS", config.joins);
  if (config.joins) add_joints(job.conv, layout.joints(), device, kernel, recipe);
  describe_first_reads(job, groups, kernel);
  add_output(split_sum.partials(), kernel, element_vector(sum));
  kernel.define("VIEW", sum.taps_are_rows ? "hopper/view_taps.cl" : "hopper/view_pixels.cl");
  kernel.define("STORE", layout.stores_boxes ? "hopper/store_boxes.cl" : "hopper/store_elements.cl");
  describe_wave(device, kernel);
  kernel.launch(recipe, groups, layout.items(), pipeline_estimate(job, layout, device));
  split_sum.finish(device, recipe);
  recipe.paths.insert({Path::nvidia_large_local, Path::nvidia_wgmma});
  if (sum.shuffle.is_present()) recipe.paths.insert(Path::nvidia_subpixels);
  if (layout.amenders > 0 || job.fold.is_present()) recipe.paths.insert(Path::nvidia_amend);
}

std::vector<Candidate> candidates(const Conv& conv, const DeviceInfo& device) {
  return search(job_of(conv, device), device);
}

}  // namespace
}  // namespace hopper

constexpr Algorithm kHopper = {"hopper",
                               {kEveryPass, kFloatTypes, Feature::groups, Feature::upsample, Feature::shift,
                                Feature::dynamic, Feature::strict_math, Feature::pixel_shuffle, Feature::padded_source,
                                Feature::padded_result, Feature::source_prologue},
                               hopper::candidates,
                               hopper::build};

}  // namespace clconv::core
