#include "algorithms/igemm/cost.hpp"

#include <algorithm>
#include <cmath>

#include "algorithms/common/split_sum.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::igemm {
namespace {

constexpr double kLocalBytesPerClock = 128;
constexpr double kSectorBytes = 32;

/// How many times its own bytes an access moves, where its elements do not fill the sectors.
double sector_waste(const Access& access, Type type) {
  return std::clamp(product(access.spacing), 1.0, kSectorBytes / bytes_of(type));
}

double staging_instructions(const Staging& staging, const Access& access) {
  const double decode = access.term_spacing ? 2 : 14;
  const double stores = staging.async ? 0 : staging.transposes() ? staging.vector : 1;
  return staging.term_turns * decode + staging.copies() * (5 + stores);
}

}  // namespace

int64_t tile_count(const Correlation& sum, const Tiling& tiling) {
  return ceil_div(sum.phase_rows(), tiling.rows) * ceil_div(sum.columns(), tiling.columns) * sum.phases() * sum.groups;
}

double estimate_seconds(const Conv& conv, const View& view, const GroupLayout& layout, int64_t splits,
                        const DeviceInfo& device) {
  const auto& [tiling, mapping, source, factor, store_vector, slice_rows, slice_elements, footprint] = layout;
  const Type operand = conv.operand_type(), result = splits > 1 ? sum_type(operand) : conv.result().type;
  const double groups = product(tile_count(view.sum, tiling), splits);
  const double steps = std::ceil(view.sum.mean_terms() / product(tiling.terms, splits));
  const double clocks_per_instruction = mapping.group_size * device.vector_floats / device.unit_fmas;

  // A step is bound by the multipliers, by issuing instructions, or by local memory.
  const double spills = std::max(0, footprint.registers - item_registers(mapping, device));
  const double instructions = mapping.item_instructions + staging_instructions(source, view.source) +
                              staging_instructions(factor, view.factor) + 8 * spills + 10;
  const double read_bytes =
      product(tiling.terms, bytes_of(operand)) *
      (tiling.rows * sector_waste(view.source, operand) + tiling.columns * sector_waste(view.factor, operand));
  const double staged_bytes = product(tiling.rows + tiling.columns, tiling.terms, bytes_of(mapping.staged));
  const double local_clocks = (mapping.fragment_bytes + staged_bytes + read_bytes) / kLocalBytesPerClock;
  const double step_clocks =
      1.25 * std::max({mapping.pipe_clocks, instructions * clocks_per_instruction, local_clocks});
  const double step_alone =
      std::max({step_clocks + 200, 1.5 * instructions, 1.3 * kLoadLatencyClocks / (tiling.stages - 1)});

  const double item_sums = ratio(tiling.rows * tiling.columns, mapping.group_size);
  const double end_instructions = 150 + 25 * source.line_turns + item_sums * (3 + 12.0 / store_vector);
  const double waiting = steps * (step_alone - step_clocks) + 4 * kLoadLatencyClocks + 3 * end_instructions;

  const double result_bytes = product(conv.result().elements(), splits, bytes_of(result));
  const double tile_bytes = product(tiling.rows + tiling.columns, tiling.terms, bytes_of(operand));
  const Work work{.groups = groups,
                  .footprint = footprint,
                  .busy_clocks = steps * step_clocks + end_instructions * clocks_per_instruction,
                  .waiting_clocks = device.is_cpu ? 0 : waiting,
                  .cache_bytes = groups * steps * tile_bytes + result_bytes * sector_waste(view.result, result),
                  .memory_bytes = tensor_bytes(conv) + (splits > 1 ? result_bytes : 0)};
  return core::estimate_seconds(work, device) + split_sum_seconds(conv.result(), splits, device);
}

}  // namespace clconv::core::igemm
