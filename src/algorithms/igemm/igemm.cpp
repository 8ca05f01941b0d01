#include "algorithms/igemm/igemm.hpp"

#include <algorithm>
#include <iterator>

#include "algorithms/common/split_sum.hpp"
#include "algorithms/igemm/cost.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace igemm {
namespace {

constexpr int64_t kMostPhases = 4096;

struct Config {
  const Unit* unit = nullptr;
  Tiling tiling;
  int splits = 1;
  bool fixed_sizes = false;
};

std::string text_of(const Config& config) {
  const Tiling& tiling = config.tiling;
  return concat(config.unit->name, '-', tiling.rows, 'x', tiling.columns, 'x', tiling.terms, "-w", tiling.part_rows,
                'x', tiling.part_columns, "-s", tiling.stages, config.splits > 1 ? concat("-split", config.splits) : "",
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
  reader.accept("-split#", {&config.splits});
  config.fixed_sizes = reader.accept("-fixed");
  reader.expect_end();
  return config;
}

View checked_view(const Conv& conv) {
  require(conv.op == Op::conv, "takes no shift convolution");
  View view = view_of(conv);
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

void build(const Conv& conv, const DeviceInfo& device, std::string_view text, Recipe& recipe) {
  const Config config = parse_config(text);
  const SplitSum split_sum(conv, output_of(conv), config.splits, recipe);
  const Conv partial = split_sum.partial_conv();
  const View view = checked_view(partial);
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
  describe(view, kernel);
  include_staging(layout, kernel);
  config.unit->include(conv, device, config.tiling, kernel);
  kernel.output(split_sum.partials(), layout.store_vector);
  kernel.include("igemm/store_tile.cl");
  kernel.include("igemm/igemm.cl");
  limit_registers(layout.footprint, device, kernel);
  if (layout.mapping.doubles_registers) kernel.option("-cl-intel-256-GRF-per-thread");
  kernel.launch(recipe, tile_count(view.sum, config.tiling) * config.splits, layout.mapping.group_size);
  split_sum.finish(device, recipe);

  recipe.paths.insert(layout.mapping.paths.begin(), layout.mapping.paths.end());
  if (layout.footprint.local_bytes > device.local_bytes) recipe.paths.insert(Path::nvidia_large_local);
}

struct Estimate {
  Config config;
  double seconds = 0;
};

/// Each tiling of a unit at its best split, fastest first.
std::vector<Estimate> estimates(const Conv& conv, const View& view, const Unit& unit, const DeviceInfo& device) {
  std::vector<Estimate> found;
  for (const Tiling& tiling : unit.tilings(conv, device)) {
    unless_refused([&] {
      const GroupLayout layout = lay_out(conv, view, unit, tiling, device);
      // Intel's compiler answers one spill by moving whole arrays to memory.
      require(device.vendor != Vendor::intel || layout.footprint.registers <= item_registers(layout.mapping, device),
              "would spill");
      const int64_t slots = int64_t{device.compute_units} * resident_groups(layout.footprint, device);
      const int64_t steps = ceil_div(view.sum.phase_terms(), tiling.terms);
      std::vector<Estimate> splits;
      for (const int64_t count : split_choices(conv, tile_count(view.sum, tiling), steps, slots, device)) {
        splits.push_back(
            {{&unit, tiling, static_cast<int>(count)}, estimate_seconds(conv, view, layout, count, device)});
      }
      found.push_back(std::ranges::min(splits, {}, &Estimate::seconds));
    });
  }
  std::ranges::stable_sort(found, {}, &Estimate::seconds);
  return found;
}

std::vector<Candidate> candidates(const Conv& conv, const DeviceInfo& device) {
  const View view = checked_view(conv);
  std::vector<std::vector<Estimate>> by_unit;
  for (const Unit* unit : units()) unless_refused([&] { by_unit.push_back(estimates(conv, view, *unit, device)); });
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

}  // namespace
}  // namespace igemm

const Algorithm kImplicitGemm = {"igemm", igemm::candidates, igemm::build};

}  // namespace clconv::core
