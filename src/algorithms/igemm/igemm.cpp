#include "algorithms/igemm/igemm.hpp"

#include <algorithm>
#include <iterator>

#include "algorithms/common/atomic_sum.hpp"
#include "algorithms/common/in_portions.hpp"
#include "algorithms/common/long_sum.hpp"
#include "algorithms/common/quantised.hpp"
#include "algorithms/common/split_sum.hpp"
#include "algorithms/igemm/column_sums.hpp"
#include "algorithms/igemm/cost.hpp"
#include "algorithms/igemm/lines.hpp"
#include "algorithms/igemm/shift.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace igemm {
namespace {

constexpr int64_t kMostPhases = 4096;
constexpr size_t kTilingsOffered = 5;
constexpr int kMostCopiesInWays = 16;  // of one operand; their deep stages spill with more
constexpr double kFixedSizesHandicap = 1.02;
constexpr double kIntelBlockCost = 1.5;  // sums that are set aside can make its compiler spill; more splits do not

struct Config {
  std::string_view unit;
  Tiling tiling;
  int splits = 1;
  bool atomic = false;  // the splits
  bool joins = false;   // them
  bool halo = false;
  bool fixed_sizes = false;
};

void spell(IdCodec& id, Config& config) {
  Tiling& tiling = config.tiling;
  id.one_of(unit_names(), config.unit);
  id.numbers("-#x#x#", {&tiling.tile_m, &tiling.tile_n, &tiling.tile_k});
  id.numbers("-w#x#-s#", {&tiling.part_m, &tiling.part_n, &tiling.stages});
  id.unless_one("-ways#", tiling.ways);
  id.flag("-halo", config.halo);
  config.atomic = id.optional("-atomic#", config.atomic && config.splits > 1, {&config.splits});
  if (!config.atomic) id.unless_one("-split#", config.splits);
  if (!config.atomic) id.flag("-join", config.joins);
  id.flag("-fixed", config.fixed_sizes);
}

View checked_view(const Conv& conv, bool halo, bool atomic) {
  require(!halo || !is_quantised(conv), "stages no halo of u8 or with zero points");
  View view = halo ? halo_view_of(conv) : view_of(conv);
  if (atomic) view.result.vector = 1;
  double phases = 1;
  for (const CorrelationAxis& axis : view.sum.axes) phases *= product(axis.divisor);
  require(phases <= kMostPhases, "takes at most ", kMostPhases, " phases of stride or upsampling");
  return view;
}

/// The terms after which a running sum is set aside, or 0 where it is never long enough to need that.
int64_t block_terms(const Conv& conv, const View& view, const GroupLayout& layout, int64_t splits) {
  const int64_t limit = accurate_terms(conv, layout.mapping.truncates) * layout.tiling.ways;
  const bool unbounded = conv.dynamic && view.sum.taps_are_rows;
  return !is_integer(conv.operand_type()) && (unbounded || view.sum.phase_terms() > limit * splits) ? limit : 0;
}

/// The compiler may fit one more work-group than the estimate does, if that is within a tenth. A limit would then
/// either cost that group or force spills, so there is none.
void limit_where_safe(Footprint footprint, const View& view, const DeviceInfo& device, KernelBuilder& kernel) {
  Footprint squeezed = footprint;
  squeezed.registers = footprint.registers * 9 / 10;
  if (view.source.row_spacing) footprint.registers -= footprint.registers / 64;  // even rows share their offsets
  if (resident_groups(footprint, device) == resident_groups(squeezed, device))
    limit_registers(footprint, device, kernel);
}

void append_gemm(const Conv& conv, const DeviceInfo& device, const Config& config, Recipe& recipe) {
  if (config.atomic) begin_atomic_sum(conv, config.splits, device, recipe);
  const SplitSum split_sum(conv, output_of(conv), config.atomic || config.joins ? 1 : config.splits, recipe);
  const Conv partial = split_sum.partial_conv();
  const View view = checked_view(partial, config.halo, config.atomic);
  const std::unique_ptr<Unit> unit = open_unit(config.unit, conv, device);
  GroupLayout layout{config.tiling};
  require_no(lay_out(partial, view, *unit, device, layout));
  require(!config.fixed_sizes || !conv.dynamic, "compiles sizes in, which dynamic=1 forbids");
  require(!config.joins || config.tiling.ways == 1, "joins no splits that are summed in ways");

  KernelBuilder kernel = start_kernel("igemm", "igemm/igemm.cl", partial, device);
  if (config.fixed_sizes) kernel.fix_sizes();
  kernel.size("M_TILES", ceil_div(view.sum.phase_rows(), config.tiling.tile_m));
  split_sum.describe({config.splits, config.splits > 1}, kernel);
  kernel.cover(product(view.sum.phase_terms()));
  kernel.define("BLOCK_K", block_terms(conv, view, layout, config.splits));
  describe(layout, view, carried_type(conv), kernel, recipe);
  describe(conv, view, kernel);
  describe_lines(conv, layout, device, kernel, recipe);
  describe_column_sums(conv, view.sum, layout, device, kernel, recipe);
  unit->describe(config.tiling, kernel, recipe);
  kernel.define("HIDES_VALUES", config.unit == "mma");
  kernel.define("HIDES_BYTE_POINTERS", config.unit == "mma" && is_byte(layout.mapping.staged));
  kernel.define("JOINS", config.joins);
  if (config.joins) add_joints(conv, joints_of(view.sum, layout, config.splits), device, kernel, recipe);
  add_output(split_sum.partials(), kernel, layout.store_vector);
  if (!layout.stores_runs) kernel.define("ADDS_ATOMICALLY", config.atomic);
  if (config.atomic) describe_atomics(device, kernel, recipe);
  claim(layout.footprint, device, recipe);
  if (config.tiling.ways == 1) limit_where_safe(layout.footprint, view, device, kernel);  // ways have few groups
  if (layout.mapping.doubles_registers) kernel.option("-cl-intel-256-GRF-per-thread");
  const Estimate estimate = gemm_estimate(conv, view, layout, config.splits, config.joins, device) +
                            arithmetic_time(shift_seconds(conv, view, layout, device)) +
                            memory_time(config.atomic ? atomics_seconds(conv, config.splits, device) : 0);
  kernel.launch(recipe, tile_count(view.sum, config.tiling) * config.splits, layout.mapping.group_size, estimate);
  split_sum.finish(device, recipe);
}

void build(const Conv& conv, const DeviceInfo& device, std::string_view text, Recipe& recipe) {
  const Config config = read_id<Config>(text);
  if (!needs_gather(conv)) return append_gemm(conv, device, config, recipe);
  const auto build_portion = [&](const Conv& portion, Recipe& into) {
    const Conv sums = plan_gather(portion, into);
    append_gemm(sums, device, config, into);
    append_gather(portion, sums.x, device, into);
  };
  InPortions(conv, device, plan_gather).build(build_portion, recipe);
}

/// AMD's compiler needs about a quarter more registers for sums that are set aside.
bool spills_setting_aside(const GroupLayout& layout, const DeviceInfo& device) {
  const int item_sums = layout.tiling.sums() / layout.mapping.group_size;
  return device.vendor == Vendor::amd && layout.footprint.registers + item_sums / 4 > device.item_registers;
}

/// Offers a tiling at each split, as one kind.
void offer_splits(std::string_view unit, const GroupLayout& layout, const Conv& conv, const View& view,
                  const DeviceInfo& device, Shortlist& list) {
  // Intel's compiler answers one spill by moving whole arrays to memory.
  const int registers = layout.footprint.registers + unpacking_registers(layout);
  if (device.vendor == Vendor::intel && registers > item_registers(layout.mapping, device)) return;
  const Tiling& tiling = layout.tiling;
  if (tiling.ways > 1 && std::max(layout.a.copies(), layout.b.copies()) > kMostCopiesInWays) return;
  const int64_t slots = int64_t{device.compute_units} * resident_groups(layout.footprint, device);
  const int64_t steps = ceil_div(view.sum.phase_terms(), tiling.tile_k);
  const bool atomic = sums_atomically(conv);
  const auto choices = atomic ? atomic_split_choices : split_choices;

  const Shortlist::Kind kind = list.new_kind();
  for (const int64_t count : choices(conv, tile_count(view.sum, tiling), steps, slots, device)) {
    const bool sets_aside = block_terms(conv, view, layout, count) > 0;
    if (sets_aside && conv.has_f32_bound && spills_setting_aside(layout, device)) continue;
    const auto offer = [&](bool joins) {
      double seconds = gemm_estimate(conv, view, layout, count, joins, device).seconds +
                       split_sum_seconds(conv.result(), joins ? 1 : count, device) +
                       shift_seconds(conv, view, layout, device);
      if (atomic) seconds += atomic_sum_seconds(conv, count, device) - split_sum_seconds(conv.result(), count, device);
      if (sets_aside && device.vendor == Vendor::intel) seconds *= kIntelBlockCost;
      list.offer(kind, Config{unit, tiling, static_cast<int>(count), atomic, joins, view.halo > 0}, seconds);
    };
    offer(false);
    if (!atomic && !device.is_cpu && tiling.ways == 1 &&
        !join_obstacle(conv, joints_of(view.sum, layout, count), device))
      offer(true);
  }
}

/// Whether a weight gradient has long sums, and too few of them to fill the device with the splits that it may have.
bool wants_ways(const Conv& conv, const View& view, const DeviceInfo& device) {
  constexpr int64_t kLongSum = 2048, kUnitSums = 2 * 64 * 64;
  return view.sum.taps_are_rows && !device.is_cpu && !sums_atomically(conv) && takes_ways(conv, view) &&
         view.sum.phase_terms() >= kLongSum &&
         product(conv.w.elements(), most_splits(conv, conv.w)) < product(device.compute_units, kUnitSums);
}

/// The best tilings of a unit on any of the views, fastest first.
std::vector<Candidate> best_tilings(const Conv& conv, const std::vector<View>& views, std::string_view name,
                                    const DeviceInfo& device) {
  const std::unique_ptr<Unit> unit = open_unit(name, conv, device);
  Shortlist list;
  for (const View& view : views) {
    std::vector<Tiling> tilings = tilings_for(view, unit->tilings());
    if (wants_ways(conv, view, device)) std::ranges::copy(unit->tilings_in_ways(), std::back_inserter(tilings));
    for (const Tiling& tiling : tilings) {
      GroupLayout layout{tiling};
      if (!lay_out(conv, view, *unit, device, layout)) offer_splits(name, layout, conv, view, device, list);
    }
  }
  return list.fastest(device.is_cpu ? 2 : kTilingsOffered);
}

std::vector<Candidate> gemm_candidates(const Conv& conv, const DeviceInfo& device) {
  std::vector<View> views = {checked_view(conv, false, false)};
  if (views[0].shifted == Shifted::source) unless_refused([&] { views.push_back(checked_view(conv, true, false)); });
  std::vector<std::vector<Candidate>> by_unit;
  for (const std::string_view unit : unit_names())
    unless_refused([&] { by_unit.push_back(best_tilings(conv, views, unit, device)); });
  std::erase_if(by_unit, [](const auto& list) { return list.empty(); });
  require(!by_unit.empty(), "has no tile that fits the device");
  std::ranges::stable_sort(by_unit, {}, [](const auto& list) { return list[0].seconds; });

  // The best unit gets a choice of tiles, and the others stand by.
  std::vector<Candidate> found = by_unit[0];
  for (size_t other = 1; other < by_unit.size(); ++other) found.push_back(by_unit[other][0]);

  // Compiling sizes in costs a compilation for each image size, so only a measurement may choose it.
  auto fixed = read_id<Config>(found[0].config);
  fixed.fixed_sizes = true;
  if (!conv.dynamic && !device.is_cpu) found.push_back({print_id(fixed), found[0].seconds * kFixedSizesHandicap});
  return found;
}

std::vector<Candidate> candidates(const Conv& conv, const DeviceInfo& device) {
  if (!needs_gather(conv)) return gemm_candidates(conv, device);
  return InPortions(conv, device, plan_gather).candidates([&](const Conv& portion) {
    Recipe scratch;
    std::vector<Candidate> found = gemm_candidates(plan_gather(portion, scratch), device);
    for (Candidate& candidate : found) candidate.seconds += gather_estimate(portion, device).seconds;
    return found;
  });
}

}  // namespace
}  // namespace igemm

constexpr Algorithm kImplicitGemm = {
    "igemm",
    {kEveryPass, kFloatTypes, kByteTypes, Feature::groups, Feature::upsample, Feature::shift, Feature::dynamic,
     Feature::strict_math, Feature::pixel_shuffle, Feature::padded_source, Feature::source_prologue},
    igemm::candidates,
    igemm::build};

}  // namespace clconv::core
