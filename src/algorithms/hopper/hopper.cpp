#include "algorithms/hopper/hopper.hpp"

#include <algorithm>

#include "algorithms/common/cost_model.hpp"
#include "algorithms/common/input.hpp"
#include "algorithms/common/instructions.hpp"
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
constexpr int64_t kLeastPatience = 100;  // looks at a mark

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

Operand factor_operand(const Job& job, const Layout& layout) {
  const Config& config = layout.config;
  if (job.sum.taps_are_rows && layout.stages_runs) return {kRunBytes};
  if (!job.factor_along_columns) return {config.chunk * job.element_bytes()};
  return {kPartColumns * 2 / config.halves(), true, config.doubled ? layout.factor_part_bytes / 2 : 0};
}

void describe_wgmma(const Job& job, const Layout& layout, KernelBuilder& kernel) {
  const Type type = job.sum.source.type;
  const Config& config = layout.config;
  const int chunk_bytes = config.chunk * bytes_of(type),
            use_bytes = layout.use_lines * layout.line_pitch() * chunk_bytes;
  const Operand source{layout.stages_runs ? kRunBytes : chunk_bytes, job.sum.taps_are_rows != layout.stages_runs,
                       config.halo ? use_bytes : layout.source_block_bytes, layout.group_pitch()};
  const Operand factor = factor_operand(job, layout);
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
  kernel.define("IS_DOUBLED", config.doubled);
  kernel.define("HAS_WIDE_HALO", config.wide_halo);
  kernel.define("HAS_SPACED_HALO", config.spaced_halo);
  kernel.define("SLICES", layout.slices / (config.spaced_halo ? config.box.h : 1));
  kernel.define("ROW_TILES", Value{layout.row_tiles, !job.sum.taps_are_rows});
  kernel.size("TILES", layout.tiles * config.splits);
  if (job.sum.taps_are_rows) {
    kernel.define("HALO_LINES", layout.halo_lines);
    kernel.define("BLOCK_TAPS", layout.block_taps);
  } else {
    const auto& [w, h, d, n] = layout.boxes;
    kernel.define("BOXES", {Value{w, true}, Value{h, true}, Value{d, job.sum.rank == 3}, Value{n, true}});
    define_box("SOURCE_BOX", layout.source_box);
    kernel.define("USE_TAPS", layout.use_taps);
    kernel.define("FACTOR_ALONG_COLUMNS", job.factor_along_columns);
    kernel.define("COLUMNS_SPAN_GROUPS", job.conv.pass == Pass::fwd);
  }

  kernel.define("SOURCE_BLOCKS", layout.source_blocks);
  kernel.define("SOURCE_BLOCK_BYTES", layout.source_block_bytes);
  kernel.define("STORE_MAPS", layout.store_maps);
  kernel.define("SOURCE_STAGES", layout.source_stages);
  kernel.define("SOURCE_STAGE_BYTES", layout.source_stage_bytes);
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
void describe_copies(const Job& job, const Layout& layout, KernelBuilder& kernel) {
  const FilterBox box = filter_box(job, layout.config);
  const int64_t columns = job.sum.shuffle.is_in(Pass::fwd) ? box.filters() : kPartColumns;
  kernel.define("SOURCE_LOAD_BYTES", layout.source_load_bytes);
  kernel.define("FACTOR_LOAD_BYTES", layout.factor_stage_bytes() / kPartColumns * columns);
  if (!job.sum.shuffle.is_present()) return;
  kernel.define("COPY_RUN", box.run);
  kernel.define("COPY_SUBPIXELS", box.subpixels);
}

void describe_producers(const Job& job, const Layout& layout, KernelBuilder& kernel) {
  const int gatherers = layout.config.gatherers;
  kernel.define("PRODUCERS", gatherers > 0 ? "hopper/produce_gathered.cl" : "hopper/produce_copied.cl");
  kernel.define("STAGES_RUNS", layout.stages_runs);
  kernel.define("COPIES_RUNS", layout.copies_runs());
  if (layout.copies_runs())
    kernel.define("COPIED_ALONG", digits_of(AxisValues{0, 0, job.source_runs == kWidth}, job.source_runs == kChannel));
  kernel.define("FACTOR_IS_RESIDENT", layout.config.resident);
  kernel.define("STREAMS_SOURCE", job.streams.source);
  kernel.define("STREAMS_FACTOR", job.streams.factor);
  if (gatherers == 0 || !job.sum.taps_are_rows) describe_copies(job, layout, kernel);
  if (gatherers == 0) return;
  kernel.define("GATHERERS", gatherers);
  kernel.define("SHARE_READS", kShareReads);
  kernel.define("SOURCE_PLANE", job.sum.source.dims[job.sum.taps_are_rows ? kOuter : kChannel].stride);
  kernel.define("GATHERS_FACTOR", job.sum.taps_are_rows);
  if (job.sum.taps_are_rows) kernel.define("FACTOR_PLANE", job.sum.factor.dims[kOuter].stride);
  kernel.define("IS_TF32", job.element_bytes() == 4);
  if (job.element_bytes() == 4) kernel.define("TF32_TIES_TO_EVEN", true);
}

/// `sum` has a split's partials for its result.
void describe_store(const Job& job, const Layout& layout, const Correlation& sum, KernelBuilder& kernel) {
  const Dim& columns = sum.result.dims[kChannel];
  const bool columns_touch = (columns.stride == 1 && !columns.stride_varies) || sum.shuffle.deals_result();
  kernel.define("MIXES_PHASES", !columns_touch && sum.phases() > 1 && !layout.config.joins);
  kernel.define("PAIRS_PHASES", layout.config.stores_pairs);
  if (layout.config.stores_pairs) return kernel.define("STORE", "hopper/store_pairs.cl");
  if (!layout.stores_boxes) kernel.define("STORE_ALONG_COLUMNS", columns_touch);
  if (layout.config.spreads) return kernel.define("STORE", "hopper/store_spread.cl");
  kernel.define("STORE", layout.stores_boxes ? "hopper/store_boxes.cl" : "hopper/store_elements.cl");
  if (!layout.stores_boxes) return kernel.define("STORES_VECTORS", element_vector(sum) > 1);
  const bool is_packed = bytes_of(sum.result.type) == 2;
  kernel.define("STREAMS_RESULT", job.streams.result);
  kernel.define("RESULT_IS_PACKED", is_packed);
  if (is_packed) kernel.define("PACKED_TYPE", concat('"', name_of(sum.result.type), '"'));
  kernel.define("STAGED", layout.config.run_rows > 0 ? "hopper/staged_runs.cl"
                          : layout.config.doubled    ? "hopper/staged_halves.cl"
                                                     : "hopper/staged_pixels.cl");
  if (layout.config.run_rows == 0) return;
  kernel.define("RUN_ROWS", layout.config.run_rows);
  kernel.define("RUN_ALONG", digits_of(AxisValues{0, job.result_runs == kHeight, job.result_runs == kWidth}, 0));
}

/// A split waits for the others about as long as the whole launch should take.
void add_joining(const Job& job, const Layout& layout, double seconds, const DeviceInfo& device, KernelBuilder& kernel,
                 Recipe& recipe) {
  const Config& config = layout.config;
  kernel.define("HAS_JOINTS", config.joins);
  kernel.define("JOINS", config.joins && !config.spreads);
  kernel.define("SPREADS", config.spreads);
  if (!config.joins) return;
  if (config.spreads)
    kernel.size("PATIENCE", kLeastPatience + static_cast<int64_t>(seconds * device.clock_hz / kLoadLatencyClocks));
  add_joints(job.conv, layout.joints(), device, kernel, recipe);
}

void describe_summing(const Layout& layout, KernelBuilder& kernel) {
  const bool keeps_tops = layout.tops_bytes > 0;
  kernel.define("KEEPS_TOPS", keeps_tops);
  kernel.define("TOPS_BYTES", layout.tops_bytes);
  if (layout.block_steps == 0) return kernel.define("SUMMING", "hopper/sum_at_once.cl");
  kernel.define("SUMMING", keeps_tops ? "hopper/sum_with_tops.cl" : "hopper/sum_in_blocks.cl");
  kernel.define("BLOCK_STEPS", layout.block_steps);
}

/// The neighbouring elements of the result that a work-item stores at once.
int stored_vector(const Layout& layout, const Correlation& sum) {
  if (layout.config.spreads) return sum.taps_are_rows ? vector_along(sum.result, kOuter, 2) : 1;
  return layout.config.stores_pairs ? 2 : element_vector(sum);
}

/// Reserves the tensor maps, and returns how many work-groups they are for.
int64_t add_maps(const Job& job, const Layout& layout, const DeviceInfo& device, KernelBuilder& kernel,
                 Recipe& recipe) {
  const int64_t tiles = layout.tiles * layout.config.splits / (layout.config.stores_pairs ? 2 : 1);
  const int64_t most_groups = job.sum.taps_are_rows ? tiles : device.compute_units;
  require(!layout.config.resident || most_groups % layout.column_tiles == 0,
          "keeps a factor resident only where each work-group stays with its columns");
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
    return is_dense && tensor.align >= kVectorBytes ? std::min(bytes, kMostGroupFetchedBytes) / 16 * 16 : 0;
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
  const Estimate estimate = pipeline_estimate(job, layout, device);

  KernelBuilder kernel = start_kernel("hopper", "hopper/pipeline.cl", partial, device);
  kernel.retarget_to_sm90a();
  kernel.keep_whole();  // it is persistent, and its cards drive no display
  describe_tiles(job, layout, kernel);
  describe_wgmma(job, layout, kernel);
  describe_producers(job, layout, kernel);
  describe_summing(layout, kernel);
  split_sum.describe({config.splits, config.splits > 1 && !config.spreads}, kernel);
  describe_store(job, layout, sum, kernel);
  describe(sum, kernel);
  add_operands(sum, kernel);
  describe_phases(sum, kernel);
  describe_any_shifts(job.conv, kernel);
  describe_amending(job, layout, kernel);
  describe(job.fold, kernel);
  const int64_t groups = add_maps(job, layout, device, kernel, recipe);
  add_joining(job, layout, estimate.seconds, device, kernel, recipe);
  describe_first_reads(job, groups, kernel);
  add_output(split_sum.partials(), kernel, stored_vector(layout, sum));
  kernel.define("VIEW", sum.taps_are_rows ? "hopper/view_taps.cl" : "hopper/view_pixels.cl");
  describe_wave(device, kernel);
  kernel.launch(recipe, groups, layout.items(), estimate);
  split_sum.finish(device, recipe);
  recipe.paths.insert({Path::nvidia_large_local, Path::nvidia_wgmma});
  if (sum.shuffle.is_present()) recipe.paths.insert(Path::nvidia_subpixels);
  if (layout.amenders > 0 || job.fold.is_present()) recipe.paths.insert(Path::nvidia_amend);
  if (job.is_planar || config.run_rows > 0) recipe.paths.insert(Path::nvidia_planes);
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
