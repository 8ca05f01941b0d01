#include "algorithms/igemm/igemm.hpp"

#include <algorithm>
#include <iterator>

#include "algorithms/common/atomic_sum.hpp"
#include "algorithms/common/split_sum.hpp"
#include "algorithms/igemm/cost.hpp"
#include "algorithms/igemm/shift.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace igemm {
namespace {

constexpr int64_t kMostPhases = 4096;
constexpr double kIntelBlockCost = 1.5;  // sums that are set aside can make its compiler spill; more splits do not

struct Config {
  const Unit* unit = nullptr;
  Tiling tiling;
  int splits = 1;
  bool atomic = false;  // the splits
  bool halo = false;
  bool fixed_sizes = false;
};

std::string text_of(const Config& config) {
  const Tiling& tiling = config.tiling;
  return concat(config.unit->name, '-', tiling.rows, 'x', tiling.columns, 'x', tiling.terms, "-w", tiling.part_rows,
                'x', tiling.part_columns, "-s", tiling.stages, config.halo ? "-halo" : "",
                config.splits > 1 ? concat(config.atomic ? "-atomic" : "-split", config.splits) : "",
                config.fixed_sizes ? "-fixed" : "");
}

Config parse_config(std::string_view text) {
  Config config;
  Tiling& tiling = config.tiling;
  ConfigReader reader(text);
  for (const Unit* unit : units()) {
    if (config.unit == nullptr && reader.accept(concat(unit->name, "-#"), {&tiling.rows})) config.unit = unit;
  }
  require(config.unit != nullptr, "cannot read '", text, "': expected a multiply unit and a tile, as in ",
          "fma-64x64x16-w4x4-s2");
  reader.expect("x#x#-w#x#-s#",
                {&tiling.columns, &tiling.terms, &tiling.part_rows, &tiling.part_columns, &tiling.stages});
  config.halo = reader.accept("-halo");
  config.atomic = reader.accept("-atomic#", {&config.splits});
  if (!config.atomic) reader.accept("-split#", {&config.splits});
  config.fixed_sizes = reader.accept("-fixed");
  reader.expect_end();
  return config;
}

View checked_view(const Conv& conv, bool halo, bool atomic) {
  View view = halo ? halo_view_of(conv) : view_of(conv);
  if (atomic) view.result.vector = 1;
  double phases = 1;
  for (const CorrelationAxis& axis : view.sum.axes) phases *= product(axis.divisor);
  require(phases <= kMostPhases, "takes at most ", kMostPhases, " phases of stride or upsampling");
  return view;
}

/// The terms after which a running sum is set aside, or 0 where it is never long enough to need that.
int64_t block_terms(const Conv& conv, const View& view, const Mapping& mapping, int64_t splits) {
  const int64_t limit = accurate_terms(conv, mapping.truncates);
  const bool unbounded = conv.dynamic && view.sum.taps_are_rows;
  return !is_integer(conv.operand_type()) && (unbounded || view.sum.phase_terms() > limit * splits) ? limit : 0;
}

/// A compiler that is left to itself may take a few registers too many for one more resident work-group.
void limit_registers(const Footprint& footprint, const DeviceInfo& device, KernelBuilder& kernel) {
  if (device.vendor != Vendor::nvidia) return;
  Footprint squeezed = footprint;
  squeezed.registers = footprint.registers * 9 / 10;
  const int64_t items = resident_groups(squeezed, device) * round_up(footprint.group_size, device.wave_size);
  const int64_t registers =
      std::min<int64_t>(device.unit_registers / round_up(items, 128) / 8 * 8, device.item_registers);
  kernel.option(concat("-cl-nv-maxrregcount=", registers));
}

void append_gemm(const Conv& conv, const DeviceInfo& device, const Config& config, Recipe& recipe) {
  if (config.atomic) begin_atomic_sum(conv, device, recipe);
  const SplitSum split_sum(conv, output_of(conv), config.atomic ? 1 : config.splits, recipe);
  const Conv partial = split_sum.partial_conv();
  const View view = checked_view(partial, config.halo, config.atomic);
  const GroupLayout layout = lay_out(partial, view, *config.unit, config.tiling, device);

  KernelBuilder kernel("igemm", partial);
  if (config.fixed_sizes) kernel.fix_sizes();
  kernel.size("ROW_TILES", ceil_div(view.sum.phase_rows(), config.tiling.rows));
  kernel.define("SPLITS", Value{config.splits, config.splits > 1});
  kernel.define("SPLIT_PITCH", Value{split_sum.pitch(), config.splits > 1});
  kernel.cover(product(split_sum.pitch(), config.splits));
  kernel.cover(product(view.sum.phase_terms()));
  kernel.define("BLOCK_TERMS", block_terms(conv, view, layout.mapping, config.splits));
  kernel.define("STORE_ALONG_COLUMNS", view.result.along_terms);
  describe(layout, kernel);
  describe(conv, view, kernel);
  include_staging(layout, kernel);
  config.unit->include(conv, device, config.tiling, kernel);
  kernel.output(split_sum.partials(), layout.store_vector);
  if (config.atomic) store_atomically(device, kernel, recipe);
  kernel.include("igemm/store_tile.cl");
  kernel.include("igemm/igemm.cl");
  limit_registers(layout.footprint, device, kernel);
  if (layout.mapping.doubles_registers) kernel.option("-cl-intel-256-GRF-per-thread");
  kernel.launch(recipe, tile_count(view.sum, config.tiling) * config.splits, layout.mapping.group_size);
  split_sum.finish(device, recipe);

  recipe.paths.insert(layout.mapping.paths.begin(), layout.mapping.paths.end());
  if (layout.footprint.local_bytes > device.local_bytes) recipe.paths.insert(Path::nvidia_large_local);
}

void build(const Conv& conv, const DeviceInfo& device, std::string_view text, Recipe& recipe) {
  const Config config = parse_config(text);
  if (!needs_gather(conv)) return append_gemm(conv, device, config, recipe);
  const Conv sums = plan_gather(conv, recipe);
  append_gemm(sums, device, config, recipe);
  append_gather(conv, sums.x, device, recipe);
}

struct Estimate {
  Config config;
  double seconds = 0;
};

/// A tiling at its best split.
Estimate estimate(const Conv& conv, const View& view, const Unit& unit, const Tiling& tiling,
                  const DeviceInfo& device) {
  const GroupLayout layout = lay_out(conv, view, unit, tiling, device);
  // Intel's compiler answers one spill by moving whole arrays to memory.
  require(device.vendor != Vendor::intel || layout.footprint.registers <= item_registers(layout.mapping, device),
          "would spill");
  const int64_t slots = int64_t{device.compute_units} * resident_groups(layout.footprint, device);
  const int64_t steps = ceil_div(view.sum.phase_terms(), tiling.terms);
  const bool atomic = sums_atomically(conv);
  const auto choices = atomic ? atomic_split_choices : split_choices;

  std::vector<Estimate> splits;
  for (const int64_t count : choices(conv, tile_count(view.sum, tiling), steps, slots, device)) {
    double seconds = estimate_seconds(conv, view, layout, count, device) + shift_seconds(conv, view, layout, device);
    if (atomic) seconds += atomic_sum_seconds(conv, count, device) - split_sum_seconds(conv.result(), count, device);
    const bool sets_aside = block_terms(conv, view, layout.mapping, count) > 0;
    if (sets_aside && device.vendor == Vendor::intel) seconds *= kIntelBlockCost;
    splits.push_back({{&unit, tiling, static_cast<int>(count), atomic, view.halo > 0}, seconds});
  }
  return std::ranges::min(splits, {}, &Estimate::seconds);
}

/// Each tiling of a unit on each view, fastest first.
std::vector<Estimate> estimates(const Conv& conv, const std::vector<View>& views, const Unit& unit,
                                const DeviceInfo& device) {
  std::vector<Estimate> found;
  for (const View& view : views) {
    for (const Tiling& tiling : tilings_for(view, unit.tilings(conv, device))) {
      unless_refused([&] { found.push_back(estimate(conv, view, unit, tiling, device)); });
    }
  }
  std::ranges::stable_sort(found, {}, &Estimate::seconds);
  return found;
}

std::vector<Candidate> gemm_candidates(const Conv& conv, const DeviceInfo& device) {
  std::vector<View> views = {checked_view(conv, false, false)};
  if (views[0].shifted == Shifted::source) unless_refused([&] { views.push_back(checked_view(conv, true, false)); });
  std::vector<std::vector<Estimate>> by_unit;
  for (const Unit* unit : units()) unless_refused([&] { by_unit.push_back(estimates(conv, views, *unit, device)); });
  std::erase_if(by_unit, [](const auto& list) { return list.empty(); });
  require(!by_unit.empty(), "has no tile that fits the device");
  std::ranges::stable_sort(by_unit, {}, [](const auto& list) { return list[0].seconds; });

  // The best unit gets a choice of tiles, and the others stand by.
  std::vector<Candidate> found;
  for (const std::vector<Estimate>& list : by_unit) {
    const size_t count = std::min<size_t>(list.size(), !found.empty() ? 1 : device.is_cpu ? 2 : 5);
    for (size_t i = 0; i < count; ++i) found.push_back({text_of(list[i].config), list[i].seconds});
  }

  // Compiling sizes in costs a compilation for each image size, so only a measurement may choose it.
  Estimate fixed = by_unit[0][0];
  fixed.config.fixed_sizes = true;
  if (!conv.dynamic && !device.is_cpu) found.push_back({text_of(fixed.config), fixed.seconds * 1.02});
  return found;
}

std::vector<Candidate> candidates(const Conv& conv, const DeviceInfo& device) {
  if (!needs_gather(conv)) return gemm_candidates(conv, device);
  Recipe scratch;
  std::vector<Candidate> found = gemm_candidates(plan_gather(conv, scratch), device);
  for (Candidate& candidate : found) candidate.seconds += gather_seconds(conv, device);
  return found;
}

}  // namespace
}  // namespace igemm

const Algorithm kImplicitGemm = {"igemm", igemm::candidates, igemm::build};

}  // namespace clconv::core
