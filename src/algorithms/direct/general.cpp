#include "algorithms/direct/general.hpp"

#include <algorithm>

#include "algorithms/common/correlation.hpp"
#include "algorithms/common/cost_model.hpp"
#include "algorithms/common/input.hpp"
#include "algorithms/common/long_sum.hpp"
#include "algorithms/common/output.hpp"
#include "algorithms/common/quantised.hpp"
#include "algorithms/common/shift.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

constexpr double kStartInstructions = 100, kTapInstructions = 15, kTermInstructions = 12;  // of a work-item
constexpr double kTermsInFlight = 4;                                                       // whose loads overlap
constexpr double kLoadsPerMiss = 4;    // the others find their line in the first-level cache
constexpr double kTermCacheBytes = 2;  // from the last-level cache

struct Config {
  bool takes_any_size = false;
};

void spell(IdCodec& id, Config& config) {
  id.word("general");
  id.flag("-any", config.takes_any_size);
}

int group_size_of(const DeviceInfo& device) { return std::min(64, device.max_group_size); }

double repeats_of(const Conv& conv) {
  return product(conv.depth().nearest, conv.height().nearest, conv.width().nearest);
}

Estimate general_estimate(const Conv& conv, const DeviceInfo& device) {
  const Correlation sum = correlation_of(conv);
  const int group_size = group_size_of(device);
  const double repeats = conv.pass == Pass::bwd_data ? repeats_of(conv) : 1, terms = repeats * sum.mean_terms();
  const double taps = repeats * product(sum.axes[0].terms, sum.axes[1].terms, sum.axes[2].terms);
  const double instructions =
      kStartInstructions + kTapInstructions * taps + (kTermInstructions + prologue_instructions(conv)) * terms;
  const double scalar_lanes = device.unit_fmas / device.vector_floats;
  const Work work{
      .groups = ratio(conv.result().elements(), group_size),
      .footprint = {group_size},
      .busy_clocks = instructions * group_size / scalar_lanes,
      .waiting_clocks = device.is_cpu ? 0 : (taps + terms / kTermsInFlight) * kLoadLatencyClocks / kLoadsPerMiss,
      .cache_bytes = product(conv.result().elements(), terms, kTermCacheBytes),
      .memory_bytes = tensor_bytes(conv)};
  return estimate_of(work, device) + memory_time(scattered_image_seconds(conv, device));
}

std::vector<Candidate> candidates(const Conv& conv, const DeviceInfo& device) {
  return {{print_id(Config{}), general_estimate(conv, device).seconds}};
}

const char* sum_file(const Conv& conv) {
  if (!is_shifted(conv)) return "direct/sum_taps.cl";
  return conv.pass == Pass::bwd_data ? "direct/sum_readers.cl" : "direct/sum_shifted.cl";
}

bool has_many_blocks(const Conv& conv, bool takes_any_size) {
  if (!conv.has_f32_bound) return false;
  if (takes_any_size || (conv.dynamic && conv.pass == Pass::bwd_weights)) return true;
  const double repeats = conv.pass == Pass::bwd_data ? repeats_of(conv) : 1;
  return repeats * product(correlation_of(conv).phase_terms()) > product(kPlainParts, accurate_terms(conv));
}

void describe_input(const Conv& conv, KernelBuilder& kernel) {
  add_prologue(conv, kernel);
  if (conv.prologue.is_present()) kernel.define("CHANGES_FACTOR", features_of(conv).has(Feature::factor_prologue));

  const bool repeats = conv.pad_mode != PadMode::zeros || repeats_of(conv) > 1;
  kernel.define("REPEATS_SOURCE", repeats && conv.pass != Pass::bwd_data);
  kernel.define("REPEATS_RESULT", repeats && conv.pass == Pass::bwd_data);
  if (repeats) describe_repeats(conv, kernel);
}

void build(const Conv& conv, const DeviceInfo& device, std::string_view config, Recipe& recipe) {
  const bool takes_any_size = read_id<Config>(config).takes_any_size;

  const Correlation sum = correlation_of(conv);
  const Dim& columns = sum.result.dims[kChannel];
  const int64_t elements = conv.result().elements();
  const int group_size = group_size_of(device);

  KernelBuilder kernel = start_kernel("direct_general", "direct/general.cl", conv, device);
  kernel.size("ELEMENTS", elements);
  kernel.define("COLUMNS_ARE_FASTEST", columns.stride == 1 && !columns.stride_varies);
  kernel.define("SUM_TERMS", sum_file(conv));
  add_operands(sum, kernel);
  describe_quantised(conv, kernel);
  describe_any_shifts(conv, kernel);
  describe_input(conv, kernel);
  add_output(output_of(conv), kernel);
  kernel.define("HAS_MANY_BLOCKS", has_many_blocks(conv, takes_any_size));
  if (takes_any_size) kernel.expect_any_size();
  if (takes_any_size) kernel.vary_all();
  describe(sum, kernel);
  kernel.launch(recipe, ceil_div(elements, group_size), group_size, general_estimate(conv, device));
}

}  // namespace

constexpr Algorithm kGeneralDirect = {
    "direct",
    {kEveryPass, kFloatTypes, kByteTypes, Feature::groups, Feature::upsample, Feature::shift, Feature::dynamic,
     Feature::strict_math, Feature::padded_source, Feature::padded_result, Feature::nearest, Feature::source_prologue,
     Feature::factor_prologue, Feature::pixel_shuffle},
    candidates,
    build};

}  // namespace clconv::core
